#pragma once

#include <cstddef>

namespace sidelight::nn::cpu {

// One step of a gated recurrent unit (Cho et al., in PyTorch's form) for some rows, given the products x and h of the
// input and of the state, each as [row][gate][unit]:
//   reset = σ(x₀ + h₀),  update = σ(x₁ + h₁),  candidate = tanh(x₂ + reset × h₂)
//   state = candidate + update × (previous − candidate)
struct GruStep {
  std::size_t rows;
  std::size_t units;
  // Both [row][unit].
  const float* previous;
  // [row][4][unit]: the three gates and h₂, which the forward pass leaves for the backward one.
  float* kept;
};

void gru_forward(const GruStep& step, const float* x, const float* h, float* state);

// `carried` is the state's gradient from the following step, to which that of the output (with rows `out_stride` apart)
// is added. It becomes the part of the previous state's gradient that does not pass through h.
void gru_backward(const GruStep& step, const float* out_gradient, std::size_t out_stride, float* carried,
                  float* x_gradient, float* h_gradient);

}  // namespace sidelight::nn::cpu
