#include "sidelight/nn/cpu/layers/convolution.hpp"

#include <vector>

#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"

namespace sidelight::nn::cpu {
namespace {

// A convolution whose weights fit the cache, one trace at a time. With channels last, the window at each position is a
// contiguous run of the padded trace, so each of the three passes is one product with overlapping rows.
class NarrowConvolution final : public Stage {
 public:
  explicit NarrowConvolution(const Setup& setup)
      : layer_(setup.layer),
        padding_(layer_),
        filters_(layer_.width),
        threads_(setup.threads_for_products()),
        piece_(std::max<std::size_t>(400 / filters_, 2) * 10),
        weights_(setup.parameters),
        gradient_(threads_, layer_.parameters),
        reversed_(layer_.fan_in() * filters_),
        padded_gradients_(threads_) {
    for (int i = 0; i < threads_; ++i)
      padded_inputs_.emplace_back((layer_.input.length + layer_.window) * layer_.input.channels);
  }

  void forward(const Flow& flow) override {
    const float* bias = weights_ + reversed_.size();
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      each_piece(flow, rows, [&](Strided windows, std::size_t count, std::size_t at) {
        multiply(Product{count, layer_.fan_in(), filters_, windows, weights_, flow.out + at, bias});
        activate(layer_.activation, flow.out + at, count * filters_, flow.out + at);
      });
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    if (flow.in_gradient) reverse_weights();
    const std::span<const float> total = gradient_.gather(flow.rows, [&](Share rows, float* sums) {
      each_piece(flow, rows, [&](Strided windows, std::size_t count, std::size_t at) {
        float* gradient = flow.out_gradient + at;
        apply_slope(layer_.activation, flow.out + at, gradient, count * filters_, gradient);
        multiply(Product{layer_.fan_in(), count, filters_, windows.transposed(), gradient, sums, sums, filters_});
        add_rows(gradient, count, filters_, sums + reversed_.size());
      });
      if (flow.in_gradient) find_input_gradient(flow, rows);
    });
    sink(weights_, total.first(reversed_.size()), Role::weights);
    sink(weights_ + reversed_.size(), total.last(filters_), Role::other);
  }

 private:
  // Calls task(windows, their count, their place in the output) for pieces that fit the first-level cache.
  template <typename Task>
  void each_piece(const Flow& flow, Share rows, Task task) const {
    const Buffer<float>& padded = padded_inputs_[rows.index];
    const std::size_t step = layer_.stride * layer_.input.channels;
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      std::copy_n(flow.in + row * layer_.input.size(), layer_.input.size(),
                  &padded[padding_.before * layer_.input.channels]);
      for (std::size_t t = 0; t < layer_.output.length; t += piece_) {
        task(Strided{&padded[t * step], step}, std::min(piece_, layer_.output.length - t),
             row * layer_.output.size() + t * filters_);
      }
    }
  }

  // As [last tap first][filter][channel].
  void reverse_weights() {
    const std::size_t channels = layer_.input.channels;
    for (std::size_t tap = 0; tap < layer_.window; ++tap) {
      const float* from = weights_ + (layer_.window - 1 - tap) * channels * filters_;
      float* to = &reversed_[tap * channels * filters_];
      for (std::size_t filter = 0; filter < filters_; ++filter) {
        for (std::size_t channel = 0; channel < channels; ++channel) *to++ = from[channel * filters_ + filter];
      }
    }
  }

  // The output's gradient, spaced out by the stride, convolved with the reversed weights.
  void find_input_gradient(const Flow& flow, Share rows) {
    Buffer<float>& padded = padded_gradients_[rows.index];
    if (padded.size() == 0) padded = Buffer<float>((layer_.input.length + layer_.window) * filters_);
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      for (std::size_t t = 0; t < layer_.output.length; ++t) {
        std::copy_n(flow.out_gradient + row * layer_.output.size() + t * filters_, filters_,
                    &padded[(layer_.window - 1 - padding_.before + t * layer_.stride) * filters_]);
      }
      multiply(Product{layer_.input.length,
                       layer_.window * filters_,
                       layer_.input.channels,
                       {padded.data(), filters_},
                       reversed_.data(),
                       flow.in_gradient + row * layer_.input.size()});
    }
  }

  PlannedLayer layer_;
  Padding padding_;
  std::size_t filters_;
  int threads_;
  std::size_t piece_;
  float* weights_;
  PartialSums gradient_;
  Buffer<float> reversed_;
  std::vector<Buffer<float>> padded_inputs_;
  std::vector<Buffer<float>> padded_gradients_;
};

}  // namespace

std::unique_ptr<Stage> make_convolution(const Setup& setup) {
  if (setup.layer.input.channels >= 16 && setup.layer.parameters > 16'384) return make_wide_convolution(setup);
  return std::make_unique<NarrowConvolution>(setup);
}

}  // namespace sidelight::nn::cpu
