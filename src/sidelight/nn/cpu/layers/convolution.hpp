#pragma once

#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {

// out[t][filter] = activation(bias[filter] + Σ in[t × stride + tap − before][channel] × weights[tap][channel][filter])
//
// The input is padded with zeros as Keras's "same" does: evenly, with the odd one after.
struct Padding {
  explicit Padding(const PlannedLayer& layer) {
    const std::size_t reach = (layer.output.length - 1) * layer.stride + layer.window;
    const std::size_t total = reach - std::min(reach, layer.input.length);
    before = total / 2;
    after = total - before;
  }

  std::size_t before;
  std::size_t after;
};

// On oneDNN, for layers with many weights.
std::unique_ptr<Stage> make_wide_convolution(const Setup& setup);

}  // namespace sidelight::nn::cpu
