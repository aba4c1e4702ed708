#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/nn/cpu/engine.hpp"
#include "sidelight/testbed/images.hpp"

namespace sidelight::testbed {

// Images one after another, with pixels from 0 to 1.
using Shades = std::vector<float>;

Shades to_shades(std::span<const std::uint8_t> pixels);
Pixels to_pixels(std::span<const float> shades);

// An image network in floating point.
struct Classifier {
  nn::Plan plan;
  std::vector<float> parameters;
};

struct Lessons {
  std::size_t epochs;
  double learning_rate;
  std::uint64_t seed;
};

// Uses one thread of the CPU, so that the result does not depend on the machine's threads or GPU.
Classifier train_classifier(const nn::Plan& plan, const Images& images, const Lessons& lessons, const Runtime& runtime);

// What an attacker who holds a classifier can compute, for a batch of images.
class WhiteBox {
 public:
  WhiteBox(const Classifier& classifier, std::size_t images);

  std::size_t pixels() const { return unchanged_.samples(); }
  std::size_t classes() const { return classes_; }

  // [image][class]
  std::span<const float> logits(const Shades& images);
  // The gradient of Σ weights × the last logits, with respect to the pixels.
  std::span<const float> gradient(std::span<const float> weights);

 private:
  std::size_t classes_;
  Standardisation unchanged_;
  nn::cpu::Engine engine_;
};

}  // namespace sidelight::testbed
