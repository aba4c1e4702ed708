#include "sidelight/guard/views/blocks.hpp"

#include <cmath>

#include "sidelight/nn/relevance.hpp"
#include "sidelight/numeric/moments.hpp"

namespace sidelight::guard {

void Blocks::look(const Sight& sight, std::span<float> out) const {
  std::vector<double> sums(steps);
  for (std::size_t row = 0; row < rows; ++row) {
    for (std::size_t step = 0; step < steps; ++step) {
      const float* block = &sight.raw[step * (sight.raw.size() - window) / std::max<std::size_t>(steps - 1, 1)];
      double sum = 0;
      for (std::size_t i = row; i < window; i += rows) sum += block[i];
      sums[step] = sum;
    }
    const auto [mean, variance] = sample_moments(sums);
    for (std::size_t step = 0; step < steps; ++step)
      out[step * rows + row] = variance > 0 ? (sums[step] - mean) / std::sqrt(variance) : 0;
  }
}

void Blocks::attribute(const Sight& /*sight*/, const nn::Sensitivity& sensitivity, std::span<float> relevance) {
  nn::spread_evenly(nn::class_activation(sensitivity), relevance);
}

}  // namespace sidelight::guard
