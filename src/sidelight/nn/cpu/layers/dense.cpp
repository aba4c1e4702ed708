#include <oneapi/dnnl/dnnl.hpp>
#include <vector>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out[row][unit] = activation(bias[unit] + Σ in[row][input] × weights[input][unit])
//
// Each thread owns a band of the inputs, and so of the weights: it multiplies by them, finds their gradient and updates
// them, and they never leave its cache for another's.
class Dense final : public Stage {
 public:
  explicit Dense(const Setup& setup)
      : inputs_(setup.layer.fan_in()),
        units_(setup.layer.width),
        activation_(setup.layer.activation),
        threads_(setup.threads_for_products()),
        narrow_(units_ <= 32 || inputs_ * units_ <= 8192),
        panel_(std::min(inputs_, std::max<std::size_t>(32'768 / units_, 64))),
        weights_(setup.parameters),
        bias_(weights_ + inputs_ * units_),
        bias_gradient_(units_) {
    for (int i = 0; i < threads_; ++i) {
      scratch_.emplace_back(panel_ * units_);
      partial_out_.emplace_back(i == 0 ? 0 : setup.max_rows * units_);
    }
    if (narrow_) transposed_ = Buffer<float>(inputs_ * units_);
  }

  void forward(const Flow& flow) override {
    if (narrow_) {
      return parallel_shares(threads_, flow.rows, [&](Share rows) {
        float* out = flow.out + rows.first * units_;
        multiply({rows.size(), inputs_, units_, {flow.in + rows.first * inputs_, inputs_}, weights_, out, bias_});
        activate(activation_, out, rows.size() * units_, out);
      });
    }
    parallel_shares(threads_, inputs_, [&](Share band) {
      float* out = band.index == 0 ? flow.out : partial_out_[band.index].data();
      dnnl::sgemm('N', 'N', flow.rows, units_, band.size(), 1, flow.in + band.first, inputs_, weights_ + band.first * units_, units_, 0, out, units_);
    });
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      float* out = flow.out + rows.first * units_;
      for (std::size_t i = 1; i < std::min(partial_out_.size(), inputs_); ++i) add_rows(&partial_out_[i][rows.first * units_], 1, rows.size() * units_, out);
      for (std::size_t row = 0; row < rows.size(); ++row) add_rows(bias_, 1, units_, out + row * units_);
      activate(activation_, out, rows.size() * units_, out);
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    apply_slope(activation_, flow.out, flow.out_gradient, flow.rows * units_, flow.out_gradient);
    if (narrow_ && flow.in_gradient) narrow_input_gradient(flow);
    parallel_shares(threads_, inputs_, [&](Share band) {
      const std::size_t step = divide_up(band.size(), divide_up(band.size(), panel_));
      for (std::size_t first = band.first; first < band.last; first += step) {
        learn_panel(flow, first, std::min(step, band.last - first), scratch_[band.index].data(), sink);
      }
    });
    std::ranges::fill(bias_gradient_, 0.0F);
    add_rows(flow.out_gradient, flow.rows, units_, bias_gradient_.data());
    sink(bias_, bias_gradient_);
  }

 private:
  void narrow_input_gradient(const Flow& flow) {
    for (std::size_t unit = 0; unit < units_; ++unit) {
      for (std::size_t input = 0; input < inputs_; ++input) transposed_[unit * inputs_ + input] = weights_[input * units_ + unit];
    }
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      multiply({rows.size(), units_, inputs_, {flow.out_gradient + rows.first * units_, units_}, transposed_.data(),
                flow.in_gradient + rows.first * inputs_});
    });
  }

  // A panel is few enough inputs for their weights and gradient to stay in the cache through all three uses.
  void learn_panel(const Flow& flow, std::size_t first, std::size_t count, float* gradient, const GradientSink& sink) const {
    float* weights = weights_ + first * units_;
    if (narrow_) {
      multiply({count, flow.rows, units_, Strided{flow.in + first, inputs_}.transposed(), flow.out_gradient, gradient});
    } else {
      if (flow.in_gradient) {
        dnnl::sgemm('N', 'T', flow.rows, count, units_, 1, flow.out_gradient, units_, weights, units_, 0, flow.in_gradient + first, inputs_);
      }
      dnnl::sgemm('T', 'N', count, units_, flow.rows, 1, flow.in + first, inputs_, flow.out_gradient, units_, 0, gradient, units_);
    }
    sink(weights, {gradient, count * units_});
  }

  std::size_t inputs_;
  std::size_t units_;
  Activation activation_;
  int threads_;
  bool narrow_;
  std::size_t panel_;
  float* weights_;
  float* bias_;
  std::vector<float> bias_gradient_;
  std::vector<Buffer<float>> scratch_;
  std::vector<Buffer<float>> partial_out_;
  Buffer<float> transposed_;
};

}  // namespace

std::unique_ptr<Stage> make_dense(const Setup& setup) { return std::make_unique<Dense>(setup); }

}  // namespace sidelight::nn::cpu
