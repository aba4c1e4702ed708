#pragma once

#include <functional>

#include "sidelight/core/random.hpp"
#include "sidelight/testbed/classifier.hpp"

namespace sidelight::testbed {

// The defaults are UniGuard's. Pixels run from 0 to 1.
struct EvasionOptions {
  // Its ε, in L∞; σ; η; μ; d′, which must be even; and t.
  double budget = 1.0 / 255;
  double sigma = 0.001;
  double step = 0.001;
  double momentum = 0.5;
  std::size_t probes = 256;
  std::size_t iterations = 256;
};

// Algorithm 1 of UniGuard: natural evolution strategies against a loss that can only be queried.
class Evasion {
 public:
  Evasion(Image input, const EvasionOptions& options, Random random);

  // One iteration. A step after which `keeps_effect` fails is not taken.
  void advance(const std::function<double(Image)>& loss, const std::function<bool(Image)>& keeps_effect);
  Pixels input() const { return to_pixels(present_); }

 private:
  std::vector<float> estimate_gradient(const std::function<double(Image)>& loss);

  EvasionOptions options_;
  Random random_;
  Shades original_, present_;
  std::vector<float> gradient_;
};

}  // namespace sidelight::testbed
