#pragma once

#include <cstdint>
#include <span>

#include "sidelight/nn/optimiser.hpp"

namespace sidelight::nn::cpu {

// The constants of one step of Adam (Kingma and Ba) with decoupled weight decay (Loshchilov and Hutter).
struct AdamStep {
  // Steps count from 1.
  AdamStep(const Optimiser& optimiser, double rate, std::uint64_t step);

  void apply(std::span<const float> gradient, bool decay, float* parameters, float* means, float* squares) const;

  float mean_share;
  float square_share;
  float kept;
  // Both bias corrections are folded into these two.
  float size;
  float epsilon;
};

}  // namespace sidelight::nn::cpu
