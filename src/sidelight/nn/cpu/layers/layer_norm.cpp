#include "sidelight/nn/cpu/kernels/normalise.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out = gain × (in − mean) / √(variance + ε) + shift, with the mean and variance of the channels at each position.
class LayerNorm final : public Stage {
 public:
  explicit LayerNorm(const Setup& setup)
      : shape_(setup.layer.input),
        epsilon_(setup.layer.epsilon),
        threads_(setup.threads_for_values()),
        parameters_(setup.parameters),
        sums_(threads_, setup.layer.parameters) {}

  void forward(const Flow& flow) override {
    parallel_shares(threads_, flow.rows,
                    [&](Share rows) { normalise_rows(positions(flow, rows), flow.out + rows.first * shape_.size()); });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    const std::span<const float> gradient = sums_.gather(flow.rows, [&](Share rows, float* sums) {
      const std::size_t at = rows.first * shape_.size();
      normalised_rows_gradient(positions(flow, rows), flow.out_gradient + at, sums,
                               flow.in_gradient ? flow.in_gradient + at : nullptr);
    });
    if (sink) sink(parameters_, gradient, Role::other);
  }

 private:
  NormalisedRows positions(const Flow& flow, Share rows) const {
    return {rows.size() * shape_.length, shape_.channels, parameters_, flow.in + rows.first * shape_.size(), epsilon_};
  }

  Shape shape_;
  float epsilon_;
  int threads_;
  float* parameters_;
  PartialSums sums_;
};

}  // namespace

std::unique_ptr<Stage> make_layer_norm(const Setup& setup) { return std::make_unique<LayerNorm>(setup); }

}  // namespace sidelight::nn::cpu
