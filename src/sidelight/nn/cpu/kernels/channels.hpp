#pragma once

#include <cstddef>

namespace sidelight::nn::cpu {

// out[row][channel] = (in − centre[channel]) × gain[channel] + shift[channel]
void scale_channels(const float* in, std::size_t rows, std::size_t channels, const float* centre, const float* gain,
                    const float* shift, float* out);

// sums[channel] += Σ weights[row][channel] × (values[row][channel] − centre[channel])
void add_weighted_rows(const float* weights, const float* values, std::size_t rows, std::size_t channels,
                       const float* centre, float* sums);

}  // namespace sidelight::nn::cpu
