#include <stdexcept>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"
#include "sidelight/nn/cpu/kernels/transpose.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// A dense layer whose weights never change. They are packed once, as [panel][input][unit], which a product reads from
// start to end.
class FrozenDense final : public Stage {
 public:
  // Two of the widest vectors.
  static constexpr std::size_t panel = 32;

  explicit FrozenDense(const Setup& setup)
      : inputs_(setup.layer.fan_in()),
        units_(setup.layer.width),
        activation_(setup.layer.activation),
        threads_(setup.threads_for_products()),
        packed_(inputs_ * units_, Unfilled{}),
        bias_(setup.parameters + packed_.size()) {
    parallel_shares(threads_, panels(), [&](Share own) {
      for (std::size_t first = own.first * panel; first < own.last * panel; first += panel)
        transpose(setup.parameters + first * inputs_, width_at(first), inputs_, &packed_[first * inputs_]);
    });
  }

  void forward(const Flow& flow) override {
    // A thread that keeps to its rows needs nothing from another's cache, but reads all of the weights.
    if (flow.rows / threads_ >= 20 && packed_.size() < 1'000'000) {
      parallel_shares(threads_, flow.rows, [&](Share rows) { fill(flow, rows, {0, 0, panels()}); });
    } else {
      parallel_shares(threads_, panels(), [&](Share own) { fill(flow, {0, 0, flow.rows}, own); });
    }
  }

  void backward(const Flow& /*flow*/, const GradientSink& /*sink*/) override {
    throw std::logic_error("a frozen engine only predicts");
  }

 private:
  std::size_t panels() const { return divide_up(units_, panel); }
  std::size_t width_at(std::size_t unit) const { return std::min(panel, units_ - unit); }

  void fill(const Flow& flow, Share rows, Share own) const {
    const std::size_t start = own.first * panel;
    const std::size_t end = std::min(own.last * panel, units_);
    float* out = flow.out + rows.first * units_;
    for (std::size_t first = start; first < end; first += panel) {
      multiply(Product{.rows = rows.size(),
                       .depth = inputs_,
                       .columns = width_at(first),
                       .left = {flow.in + rows.first * inputs_, inputs_},
                       .right = &packed_[first * inputs_],
                       .out = out + first,
                       .start = bias_ + first,
                       .out_stride = units_});
    }
    for (std::size_t row = 0; row < rows.size() && start < end; ++row, out += units_)
      activate(activation_, out + start, end - start, out + start);
  }

  std::size_t inputs_;
  std::size_t units_;
  Activation activation_;
  int threads_;
  Buffer<float> packed_;
  const float* bias_;
};

}  // namespace

std::unique_ptr<Stage> make_frozen_dense(const Setup& setup) {
  return setup.layer.width < FrozenDense::panel ? make_dense(setup) : std::make_unique<FrozenDense>(setup);
}

}  // namespace sidelight::nn::cpu
