#pragma once

#include <cstdint>
#include <span>

// The inner loops of the views.
namespace sidelight::guard {

struct CentralMoments {
  float mean, variance, third;
};

CentralMoments central_moments(std::span<const float> values);

// The mean square of Haar's wavelet at each octave, finest first. The values, which are a power of two, are used up.
void octave_powers(std::span<float> values, float* powers);

// out[i] = Σ rows[i][j] × values[j]
void weigh_by_rows(std::span<const float> values, std::span<const std::int8_t> rows, std::span<float> out);

// How many of the values exceed each of twelve thresholds.
inline constexpr std::size_t thresholds_at_once = 12;
void count_above(std::span<const float> values, const float* thresholds, float* counts);

}  // namespace sidelight::guard
