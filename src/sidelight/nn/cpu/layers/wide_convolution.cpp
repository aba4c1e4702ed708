#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/layers/tiled_convolution.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"

namespace sidelight::nn::cpu {
namespace {

// Adds the bias, the activation and the learning to either way of convolving a whole batch.
class WideConvolution final : public Stage {
 public:
  WideConvolution(const Setup& setup, std::unique_ptr<BatchConvolution> passes)
      : layer_(setup.layer),
        threads_(setup.threads_for_products()),
        passes_(std::move(passes)),
        gradient_(layer_.fan_in() * layer_.width),
        weights_(setup.parameters),
        bias_(weights_ + gradient_.size()),
        bias_gradient_(threads_, layer_.width) {}

  void forward(const Flow& flow) override {
    passes_->forward(flow.rows, flow.in, weights_, flow.out);
    parallel_shares(threads_, flow.rows * layer_.output.length, [&](Share positions) {
      for (std::size_t i = positions.first; i < positions.last; ++i) {
        float* out = flow.out + i * layer_.width;
        add_rows(bias_, 1, layer_.width, out);
        activate(layer_.activation, out, layer_.width, out);
      }
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    const auto bias_gradient =
        bias_gradient_.gather(flow.rows * layer_.output.length, [&](Share positions, float* sums) {
          for (std::size_t i = positions.first; i < positions.last; ++i) {
            float* gradient = flow.out_gradient + i * layer_.width;
            apply_slope(layer_.activation, flow.out + i * layer_.width, gradient, layer_.width, gradient);
            add_rows(gradient, 1, layer_.width, sums);
          }
        });
    passes_->weight_gradient(flow.rows, flow.in, flow.out_gradient, gradient_.data());
    if (flow.in_gradient) passes_->input_gradient(flow.rows, flow.out_gradient, weights_, flow.in_gradient);
    if (!sink) return;
    parallel_shares(threads_, gradient_.size(), [&](Share part) {
      sink(weights_ + part.first, gradient_.span().subspan(part.first, part.size()), Role::other);
    });
    sink(bias_, bias_gradient, Role::other);
  }

 private:
  PlannedLayer layer_;
  int threads_;
  std::unique_ptr<BatchConvolution> passes_;
  Buffer<float> gradient_;
  float* weights_;
  float* bias_;
  PartialSums bias_gradient_;
};

}  // namespace

std::unique_ptr<Stage> make_wide_convolution(const Setup& setup) {
  const PlannedLayer& layer = setup.layer;
  // Shorter filters save too little to repay the transforms.
  if (layer.stride == 1 && layer.window >= 7)
    return std::make_unique<WideConvolution>(setup, std::make_unique<TiledConvolution>(setup));
  const auto [before, after] = layer.padded_ends();
  return std::make_unique<WideConvolution>(
      setup, onednn().make_convolution({layer.input.length, layer.input.channels, layer.width, layer.window,
                                        layer.stride, before, after, layer.output.length}));
}

}  // namespace sidelight::nn::cpu
