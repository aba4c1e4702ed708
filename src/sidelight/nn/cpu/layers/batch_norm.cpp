#include <cmath>
#include <vector>

#include "sidelight/nn/cpu/kernels/channels.hpp"
#include "sidelight/nn/cpu/kernels/windows.hpp"
#include "sidelight/nn/cpu/partial_sums.hpp"
#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {
namespace {

// out = gain × (in − mean) / √(variance + ε) + shift for each channel, then an average pool. The map is affine, so the
// pool comes first and the full-length result is never written.
class BatchNorm final : public Stage {
 public:
  explicit BatchNorm(const Setup& setup)
      : layer_(setup.layer),
        channels_(layer_.input.channels),
        threads_(setup.threads_for_values()),
        gain_(setup.parameters),
        shift_(gain_ + channels_),
        running_mean_(shift_ + channels_),
        running_variance_(running_mean_ + channels_),
        sums_(threads_, 2 * channels_),
        pooled_(setup.max_rows * layer_.output.size()) {
    for (auto* values : {&origin_, &centre_, &mean_, &inverse_deviation_, &factor_, &slope_, &offset_}) {
      values->resize(channels_);
    }
  }

  void forward(const Flow& flow) override {
    // Sums are taken about a value near the mean, or a large offset would cancel the variance.
    std::copy_n(flow.training ? flow.in : running_mean_, channels_, origin_.begin());
    const std::span<const float> sums = sums_.gather(flow.rows, [&](Share rows, float* own) {
      window_means(windows(rows), flow.in + rows.first * layer_.input.size(),
                   &pooled_[rows.first * layer_.output.size()], {origin_.data(), own, own + channels_});
    });
    const float count = flow.rows * layer_.input.length;
    for (std::size_t c = 0; c < channels_; ++c) {
      centre_[c] = flow.training ? sums[c] / count : 0;
      mean_[c] = origin_[c] + centre_[c];
      const float variance =
          flow.training ? std::max(sums[channels_ + c] / count - centre_[c] * centre_[c], 0.0F) : running_variance_[c];
      inverse_deviation_[c] = 1 / std::sqrt(variance + batch_norm_epsilon);
      factor_[c] = gain_[c] * inverse_deviation_[c];
      if (flow.training && count > 1) {
        running_mean_[c] += batch_norm_momentum * (mean_[c] - running_mean_[c]);
        running_variance_[c] += batch_norm_momentum * (variance * count / (count - 1) - running_variance_[c]);
      }
    }
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      const std::size_t at = rows.first * layer_.output.size();
      scale_channels(&pooled_[at], rows.size() * layer_.output.length, channels_, centre_.data(), factor_.data(),
                     shift_, flow.out + at);
    });
  }

  void backward(const Flow& flow, const GradientSink& sink) override {
    const std::span<float> gradient = sums_.gather(flow.rows, [&](Share rows, float* own) {
      for (std::size_t row = rows.first; row < rows.last; ++row) {
        const std::size_t at = row * layer_.output.size();
        add_weighted_rows(flow.out_gradient + at, &pooled_[at], layer_.output.length, channels_, centre_.data(), own);
        add_rows(flow.out_gradient + at, layer_.output.length, channels_, own + channels_);
      }
    });
    const float count = flow.rows * layer_.input.length;
    for (std::size_t c = 0; c < channels_; ++c) {
      gradient[c] *= inverse_deviation_[c];
      // Outside training the statistics do not depend on the input.
      slope_[c] = flow.training ? -factor_[c] * inverse_deviation_[c] * gradient[c] / count : 0;
      offset_[c] = flow.training ? -factor_[c] * gradient[channels_ + c] / count : 0;
    }
    if (sink) sink(gain_, gradient, Role::other);
    if (!flow.in_gradient) return;
    parallel_shares(threads_, flow.rows, [&](Share rows) {
      const std::size_t at = rows.first * layer_.input.size();
      spread_gradient(windows(rows), flow.out_gradient + rows.first * layer_.output.size(), flow.in_gradient + at,
                      {flow.in + at, factor_.data(), mean_.data(), slope_.data(), offset_.data()});
    });
  }

 private:
  Windows windows(Share rows) const { return {rows.size(), layer_.input.length, channels_, layer_.window}; }

  PlannedLayer layer_;
  std::size_t channels_;
  int threads_;
  float* gain_;
  float* shift_;
  float* running_mean_;
  float* running_variance_;
  PartialSums sums_;
  // Window means less the origin; `centre_` is the mean less the origin.
  Buffer<float> pooled_;
  std::vector<float> origin_, centre_, mean_, inverse_deviation_, factor_, slope_, offset_;
};

}  // namespace

std::unique_ptr<Stage> make_batch_norm(const Setup& setup) { return std::make_unique<BatchNorm>(setup); }

}  // namespace sidelight::nn::cpu
