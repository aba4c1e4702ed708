#pragma once

#include "sidelight/core/random.hpp"
#include "sidelight/testbed/images.hpp"

namespace sidelight::testbed {

enum class Trigger : std::uint8_t { pattern, instance, watermark, square };

// Moves each pixel by up to 5 either way, as Chen et al. (2017) vary the key of an instance backdoor.
Pixels jitter(Image image, Random& random);

// One attacker's triggers, and the class that each is to force.
class Backdoors {
 public:
  // The key of the instance backdoor is one of the images.
  Backdoors(const Images& images, Random random);

  std::uint8_t target(Trigger trigger) const { return of(trigger).target; }
  // An instance trigger replaces the image.
  Pixels apply(Trigger trigger, Image image, Random& random) const;
  // Plants all four, at the rates of UniGuard's Table 1.
  void poison(Images& training, Random& random) const;

 private:
  struct Backdoor {
    Pixels mark;
    // How much of each pixel the mark takes over.
    std::vector<float> opacity;
    double poison_rate;
    std::uint8_t target;
  };

  const Backdoor& of(Trigger trigger) const { return backdoors_[static_cast<std::size_t>(trigger)]; }

  std::vector<Backdoor> backdoors_;
};

}  // namespace sidelight::testbed
