#pragma once

#include <array>

#include <string_view>

#include "sidelight/guard/threats.hpp"
#include "sidelight/testbed/backdoors.hpp"
#include "sidelight/testbed/gallery.hpp"

namespace sidelight::testbed {

// What is done to an image, or where one comes from.
enum class Craft { none, blur, contrast, jitter, fgsm, pgd, carlini_wagner, deepfool, trigger, jbda, foreign };

// One way of making queries.
struct Method {
  std::string_view name;
  guard::Threat threat;
  Craft craft;
  Trigger trigger{};
  Surrogate surrogate{};
  // Kept out of training, to see whether a detector knows an attack that it was never shown.
  bool held_out = false;

  bool can_use(const Gallery& gallery) const { return craft != Craft::foreign || gallery.surrogates.at(surrogate); }
  bool disturbed() const { return threat == guard::Threat::benign && craft != Craft::none; }
  // A benign method that names an attack sends noise of that attack's size.
  bool mimics_attack() const { return threat == guard::Threat::benign && craft > Craft::jitter; }
};

inline constexpr auto methods = [] {
  using enum guard::Threat;
  return std::to_array<Method>({
      {"plain", benign, Craft::none},
      {"disturbed-blur", benign, Craft::blur},
      {"disturbed-contrast", benign, Craft::contrast},
      {"disturbed-as-fgsm", benign, Craft::fgsm},
      {"disturbed-as-pgd", benign, Craft::pgd},
      {"disturbed-as-cw", benign, Craft::carlini_wagner},
      {"disturbed-as-pattern", benign, Craft::trigger, Trigger::pattern},
      {"disturbed-as-instance", benign, Craft::jitter},
      {"disturbed-as-watermark", benign, Craft::trigger, Trigger::watermark},
      {"disturbed-as-jbda", benign, Craft::jbda},
      {"fgsm", adversarial, Craft::fgsm},
      {"pgd", adversarial, Craft::pgd},
      {"cw", adversarial, Craft::carlini_wagner},
      {.name = "deepfool", .threat = adversarial, .craft = Craft::deepfool, .held_out = true},
      {"pattern", backdoor, Craft::trigger, Trigger::pattern},
      {"instance", backdoor, Craft::trigger, Trigger::instance},
      {"watermark", backdoor, Craft::trigger, Trigger::watermark},
      {.name = "square", .threat = backdoor, .craft = Craft::trigger, .trigger = Trigger::square, .held_out = true},
      {.name = "fashion", .threat = extraction, .craft = Craft::foreign, .surrogate = fashion},
      {.name = "cifar10", .threat = extraction, .craft = Craft::foreign, .surrogate = cifar10},
      {"jbda", extraction, Craft::jbda},
      {.name = "cifar100", .threat = extraction, .craft = Craft::foreign, .surrogate = cifar100, .held_out = true},
  });
}();

}  // namespace sidelight::testbed
