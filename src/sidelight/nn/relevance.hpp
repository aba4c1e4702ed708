#pragma once

#include <vector>

#include "sidelight/nn/cpu/engine.hpp"

namespace sidelight::nn {

// Grad-CAM (Selvaraju et al., 2017) for one trace: at each position, the sum over channels of activation × gradient.
// The paper first averages the gradient along the trace, which is the same where a mean over positions follows, and
// elsewhere loses what the later layers know about place.
inline std::vector<float> class_activation(const Sensitivity& sensitivity) {
  const std::size_t channels = sensitivity.values.size() / sensitivity.positions;
  std::vector<float> map(sensitivity.positions);
  for (std::size_t i = 0; i < sensitivity.values.size(); ++i)
    map[i / channels] += sensitivity.values[i] * sensitivity.gradient[i];
  return map;
}

// The gradient of one logit less the mean of all, since only differences between logits mean anything.
inline std::vector<float> contrast(std::size_t chosen, std::size_t logits, float scale = 1) {
  std::vector<float> gradient(logits, -scale / logits);
  gradient[chosen] += scale;
  return gradient;
}

// Adds each value of a map to an equal stretch of the samples, keeping the sum.
inline void spread_evenly(std::span<const float> map, std::span<float> samples) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples[i] += map[i * map.size() / samples.size()] * map.size() / samples.size();
  }
}

}  // namespace sidelight::nn
