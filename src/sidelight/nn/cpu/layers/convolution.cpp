#include "sidelight/nn/cpu/layers/convolution.hpp"

#include <vector>

#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/layers/filter_bank.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"

namespace sidelight::nn::cpu {
namespace {

// out[t][filter] = activation(bias[filter] + Σ in[t × stride + tap − before][channel] × weights[tap][channel][filter])
//
// For weights that fit the cache, one trace at a time.
class NarrowConvolution final : public Stage {
 public:
  explicit NarrowConvolution(const Setup& setup)
      : layer_(setup.layer),
        before_(layer_.padded_ends().front()),
        channels_(layer_.input.channels),
        filters_(layer_.width),
        threads_(setup.threads_for_products()),
        parameters_(setup.parameters),
        bank_(layer_.window, channels_, filters_, layer_.stride),
        reversed_bank_(layer_.window, filters_, channels_, 1),
        piece_(std::max<std::size_t>(400 / (filters_ * bank_.copies()), 2) * 10 * bank_.copies()),
        sums_(threads_, bank_.packed_size()),
        gradient_(layer_.parameters),
        reversed_(layer_.fan_in() * filters_ + channels_),
        padded_inputs_(threads_),
        padded_gradients_(threads_) {
    for (Buffer<float>& padded : padded_inputs_) {
      padded = Buffer<float>(bank_.reach(layer_.output.length) + before_ * channels_);
    }
  }

  void forward(const Flow& flow) override {
    bank_.pack(parameters_);
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      each_piece(flow, rows, [&](const float* padded, std::size_t positions, std::size_t at) {
        bank_.apply(padded, positions, flow.out + at);
        activate(layer_.activation, flow.out + at, positions * filters_, flow.out + at);
      });
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    if (flow.in_gradient) reverse_weights();
    const std::span<const float> total = sums_.gather(flow.rows, [&](Share rows, float* sums) {
      each_piece(flow, rows, [&](const float* padded, std::size_t positions, std::size_t at) {
        float* gradient = flow.out_gradient + at;
        apply_slope(layer_.activation, flow.out + at, gradient, positions * filters_, gradient);
        if (sink) bank_.add_gradient(padded, gradient, positions, sums);
      });
      if (flow.in_gradient) find_input_gradient(flow, rows);
    });
    if (!sink) return;
    bank_.unpack(total.data(), gradient_.span());
    sink(parameters_, gradient_.span(), Role::other);
  }

 private:
  // Calls task(padded input, positions, their place in the output) for pieces that fit the first-level cache.
  template <typename Task>
  void each_piece(const Flow& flow, Share rows, Task task) const {
    const Buffer<float>& padded = padded_inputs_[rows.index];
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      std::copy_n(flow.in + row * layer_.input.size(), layer_.input.size(), &padded[before_ * channels_]);
      for (std::size_t t = 0; t < layer_.output.length; t += piece_) {
        task(&padded[t * layer_.stride * channels_], std::min(piece_, layer_.output.length - t),
             row * layer_.output.size() + t * filters_);
      }
    }
  }

  // As [last tap first][filter][channel], with no bias.
  void reverse_weights() {
    float* to = reversed_.data();
    for (std::size_t tap = layer_.window; tap-- > 0;) {
      const float* from = parameters_ + tap * channels_ * filters_;
      for (std::size_t filter = 0; filter < filters_; ++filter) {
        for (std::size_t channel = 0; channel < channels_; ++channel) *to++ = from[channel * filters_ + filter];
      }
    }
    reversed_bank_.pack(reversed_.data());
  }

  // The output's gradient, spaced out by the stride, convolved with the reversed weights.
  void find_input_gradient(const Flow& flow, Share rows) {
    Buffer<float>& padded = padded_gradients_[rows.index];
    if (padded.size() == 0) padded = Buffer<float>(reversed_bank_.reach(layer_.input.length));
    const std::size_t run = layer_.stride == 1 ? layer_.output.length : 1;
    for (std::size_t row = rows.first; row < rows.last; ++row) {
      for (std::size_t t = 0; t < layer_.output.length; t += run) {
        std::copy_n(flow.out_gradient + row * layer_.output.size() + t * filters_, run * filters_,
                    &padded[(layer_.window - 1 - before_ + t * layer_.stride) * filters_]);
      }
      reversed_bank_.apply(padded.data(), layer_.input.length, flow.in_gradient + row * layer_.input.size());
    }
  }

  PlannedLayer layer_;
  std::size_t before_;
  std::size_t channels_;
  std::size_t filters_;
  int threads_;
  float* parameters_;
  FilterBank bank_;
  FilterBank reversed_bank_;
  std::size_t piece_;
  PartialSums sums_;
  Buffer<float> gradient_;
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
