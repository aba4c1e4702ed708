#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// An activation that could not join the layer before it.
class LoneActivation final : public Stage {
 public:
  explicit LoneActivation(const Setup& setup)
      : activation_(setup.layer.activation), size_(setup.layer.input.size()), threads_(setup.threads_for_values()) {}

  void forward(const Flow& flow) override {
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      activate(activation_, flow.in + rows.first * size_, rows.size() * size_, flow.out + rows.first * size_);
    });
  }

  void backward(const Flow& flow, const GradientSink& /*sink*/) override {
    const float* values = works_in_place(activation_) ? flow.out : flow.in;
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      const std::size_t at = rows.first * size_;
      apply_slope(activation_, values + at, flow.out_gradient + at, rows.size() * size_, flow.in_gradient + at);
    });
  }

 private:
  Activation activation_;
  std::size_t size_;
  int threads_;
};

class LeakyRelu final : public Stage {
 public:
  explicit LeakyRelu(const Setup& setup)
      : slope_(setup.layer.slope), size_(setup.layer.input.size()), threads_(setup.threads_for_values()) {}

  void forward(const Flow& flow) override { scale(flow, flow.in, flow.out); }
  void backward(const Flow& flow, const GradientSink& /*sink*/) override {
    scale(flow, flow.out_gradient, flow.in_gradient);
  }

 private:
  void scale(const Flow& flow, const float* from, float* to) const {
    parallel_shares(threads_, flow.rows * size_, [=, in = flow.in, slope = slope_](Share part) {
      for (std::size_t i = part.first; i < part.last; ++i) to[i] = from[i] * (in[i] > 0 ? 1 : slope);
    });
  }

  float slope_;
  std::size_t size_;
  int threads_;
};

}  // namespace

std::unique_ptr<Stage> make_activation(const Setup& setup) {
  if (setup.layer.activation == Activation::leaky_relu) return std::make_unique<LeakyRelu>(setup);
  return std::make_unique<LoneActivation>(setup);
}

}  // namespace sidelight::nn::cpu
