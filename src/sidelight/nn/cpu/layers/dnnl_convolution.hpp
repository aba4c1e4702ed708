#pragma once

#include <memory>

#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {

// oneDNN's three passes of a convolution over a whole batch, without a bias.
class DnnlConvolution {
 public:
  explicit DnnlConvolution(const Setup& setup);
  DnnlConvolution(const DnnlConvolution&) = delete;
  DnnlConvolution& operator=(const DnnlConvolution&) = delete;
  ~DnnlConvolution();

  void forward(std::size_t rows, const float* in, const float* weights, float* out);
  void input_gradient(std::size_t rows, const float* out_gradient, const float* weights, float* in_gradient);
  void weight_gradient(std::size_t rows, const float* in, const float* out_gradient, float* gradient);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sidelight::nn::cpu
