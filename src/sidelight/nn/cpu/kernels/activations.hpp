#pragma once

#include <cstddef>

#include "sidelight/nn/network.hpp"

namespace sidelight::nn::cpu {

// These activations' slopes follow from their outputs, so they can overwrite their inputs.
constexpr bool works_in_place(Activation activation) {
  return activation != Activation::gelu && activation != Activation::silu;
}

// `out` may be `in`. A leaky ReLU has a slope of its own, and is a stage apart.
void activate(Activation activation, const float* in, std::size_t count, float* out);

// in_gradient = out_gradient × slope. `values` are the outputs if the activation works in place, and else the inputs.
void apply_slope(Activation activation, const float* values, const float* out_gradient, std::size_t count,
                 float* in_gradient);

}  // namespace sidelight::nn::cpu
