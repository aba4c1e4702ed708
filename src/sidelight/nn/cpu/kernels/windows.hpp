#pragma once

#include <cstddef>

namespace sidelight::nn::cpu {

// Traces cut into windows that do not overlap. The last window takes the positions left over, where most frameworks
// drop them: a leak there must not go unseen.
struct Windows {
  std::size_t traces;
  std::size_t length;
  std::size_t channels;
  std::size_t size;

  std::size_t count() const { return length / size; }
};

// Each array has a value for each channel.
struct Deviations {
  const float* origin;
  float* sums;
  float* squares;
};

// The mean of each window.
void window_means(const Windows& windows, const float* in, float* means);
// The same, less the origin. It also adds the inputs' deviations from the origin, and their squares, to the totals.
void window_means(const Windows& windows, const float* in, float* means, const Deviations& totals);

void window_maxima(const Windows& windows, const float* in, float* maxima);

// An input's gradient through batch normalisation is gain × its share of its window's + slope × (input − mean) +
// offset.
struct NormalisedGradient {
  const float* in;
  const float* gain;
  const float* mean;
  const float* slope;
  const float* offset;
};

// Shares each window's gradient equally among its inputs.
void spread_gradient(const Windows& windows, const float* out_gradient, float* in_gradient);
void spread_gradient(const Windows& windows, const float* out_gradient, float* in_gradient,
                     const NormalisedGradient& through);

// Gives each window's gradient to its first largest input.
void route_gradient(const Windows& windows, const float* in, const float* maxima, const float* out_gradient,
                    float* in_gradient);

}  // namespace sidelight::nn::cpu
