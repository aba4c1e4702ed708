#include <vector>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"
#include "sidelight/nn/cpu/kernels/transpose.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out[row][unit] = activation(bias[unit] + Σ in[row][input] × weights[unit][input])
//
// Each thread owns a band of the units: it multiplies by their weights, finds their gradient and updates them, so the
// weights never leave its cache for another's. Between two dense layers each thread writes only arrays of its own, and
// reads the others' after the barrier. Writing one shared matrix would have threads fight over a cache line in each
// row.
class Dense final : public Stage {
 public:
  explicit Dense(const Setup& setup)
      : inputs_(setup.layer.fan_in()),
        units_(setup.layer.width),
        activation_(setup.layer.activation),
        threads_(std::clamp<std::size_t>(units_ / 5, 1, setup.threads_for_products())),
        panel_(std::min<std::size_t>(units_, std::max<std::size_t>(400 / inputs_, 1) * 10)),
        weights_(setup.parameters),
        bias_(weights_ + inputs_ * units_),
        bands_(threads_) {
    if (auto* before = dynamic_cast<Dense*>(setup.previous); before && before->threads_ > 1) {
      before_ = before;
      before->after_ = this;
    }
    const std::size_t width = divide_up(units_, threads_);
    for (Band& band : bands_) {
      band.transposed = Buffer<float>(inputs_ < 64 ? inputs_ * width : 0);
      band.panel_gradient = Buffer<float>(std::max(panel_ * inputs_, width));
      if (before_) band.in = Buffer<float>(setup.max_rows * inputs_);
      if (before_ || threads_ > 1) band.in_gradient = Buffer<float>(setup.max_rows * inputs_);
      if (threads_ > 1) band.out = Buffer<float>(setup.max_rows * width);
      if (threads_ > 1) band.out_gradient = Buffer<float>(setup.max_rows * width);
    }
  }

  void forward(const Flow& flow) override {
    parallel_shares(threads_, units_, [&](Share band) {
      if (before_) before_->join_bands({0, 0, flow.rows}, bands_[band.index].in.data());
      const Flow own = narrowed(flow, band);
      weigh_inputs(own, band);
      activate(activation_, own.out, flow.rows * band.size(), own.out);
    });
    if (threads_ > 1 && !after_) parallel_shares(threads_, flow.rows, [&](Share rows) { join_bands(rows, flow.out); });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    parallel_shares(threads_, units_, [&](Share band) {
      const Flow own = narrowed(flow, band);
      for (std::size_t row = 0; threads_ > 1 && row < flow.rows; ++row) {
        float* to = own.out_gradient + row * band.size();
        if (after_) {
          after_->sum_bands(row * units_ + band.first, band.size(), to);
        } else {
          std::copy_n(flow.out_gradient + row * units_ + band.first, band.size(), to);
        }
      }
      apply_slope(activation_, own.out, own.out_gradient, flow.rows * band.size(), own.out_gradient);
      if (flow.in_gradient) find_input_gradient(own, band);
      if (sink) learn(own, band, sink);
    });
    if (!flow.in_gradient || threads_ == 1 || before_) return;
    parallel_shares(threads_, flow.rows * inputs_,
                    [&](Share part) { sum_bands(part.first, part.size(), flow.in_gradient + part.first); });
  }

 private:
  // One thread's arrays. Where one is empty, the flow's own serves.
  struct Band {
    Buffer<float> in;
    Buffer<float> out;
    Buffer<float> out_gradient;
    Buffer<float> in_gradient;
    Buffer<float> panel_gradient;
    Buffer<float> transposed;
  };

  // The flow of a layer that had only this band's units.
  Flow narrowed(Flow flow, Share band) const {
    const Band& own = bands_[band.index];
    if (own.in.data()) flow.in = own.in.data();
    if (own.out.data()) flow.out = own.out.data();
    if (own.out_gradient.data()) flow.out_gradient = own.out_gradient.data();
    if (own.in_gradient.data()) flow.in_gradient = own.in_gradient.data();
    return flow;
  }

  // Puts some rows of the bands' outputs side by side.
  void join_bands(Share rows, float* out) const {
    for (std::size_t i = 0; i < bands_.size(); ++i) {
      const Share band = share_of(i, bands_.size(), units_);
      for (std::size_t row = rows.first; row < rows.last; ++row) {
        std::copy_n(&bands_[i].out[row * band.size()], band.size(), out + row * units_ + band.first);
      }
    }
  }

  // Adds up the bands' parts of a stretch of the input's gradient.
  void sum_bands(std::size_t first, std::size_t count, float* sums) const {
    std::copy_n(&bands_.front().in_gradient[first], count, sums);
    for (const Band& band : std::span(bands_).subspan(1)) add_rows(&band.in_gradient[first], 1, count, sums);
  }

  void weigh_inputs(const Flow& flow, Share band) const {
    const std::size_t width = band.size();
    const float* weights = weights_ + band.first * inputs_;
    const float* bias = bias_ + band.first;
    const Buffer<float>& transposed = bands_[band.index].transposed;
    if (transposed.size() == 0) {
      multiply(DotProducts{flow.rows, inputs_, width, flow.in, weights, bias, flow.out});
    } else {
      // Short inputs would leave dot products mostly summing lanes, so the vectors run along the units.
      transpose(weights, width, inputs_, transposed.data());
      multiply(Product{flow.rows, inputs_, width, {flow.in, inputs_}, transposed.data(), flow.out, bias});
    }
  }

  void find_input_gradient(const Flow& flow, Share band) const {
    // The product reads the weights once for each ten rows, so it takes as many at a time as the cache holds.
    const std::size_t step = std::max<std::size_t>(32'768 / inputs_, 32);
    for (std::size_t first = 0; first < band.size(); first += step) {
      multiply(Product{flow.rows,
                       std::min(step, band.size() - first),
                       inputs_,
                       {flow.out_gradient + first, band.size()},
                       weights_ + (band.first + first) * inputs_,
                       flow.in_gradient,
                       first == 0 ? nullptr : flow.in_gradient,
                       inputs_});
    }
  }

  // A panel is few enough units for their gradient to be used before it leaves the cache.
  void learn(const Flow& flow, Share band, const GradientSink& sink) const {
    const std::size_t width = band.size();
    const std::span<float> gradient = bands_[band.index].panel_gradient.span();
    for (std::size_t first = 0; first < width; first += panel_) {
      const std::size_t count = std::min(panel_, width - first);
      multiply(Product{count, flow.rows, inputs_, Strided{flow.out_gradient + first, width}.transposed(), flow.in,
                       gradient.data()});
      sink(weights_ + (band.first + first) * inputs_, gradient.first(count * inputs_), Role::dense_weights);
    }
    std::fill_n(gradient.data(), width, 0.0F);
    add_rows(flow.out_gradient, flow.rows, width, gradient.data());
    sink(bias_ + band.first, gradient.first(width), Role::other);
  }

  std::size_t inputs_;
  std::size_t units_;
  Activation activation_;
  int threads_;

  std::size_t panel_;
  float* weights_;
  float* bias_;
  std::vector<Band> bands_;
  // Neighbours with which this layer exchanges bands directly.
  const Dense* before_ = nullptr;
  const Dense* after_ = nullptr;
};

}  // namespace

std::unique_ptr<Stage> make_dense(const Setup& setup) { return std::make_unique<Dense>(setup); }

}  // namespace sidelight::nn::cpu
