#include "sidelight/guard/views/envelope.hpp"

#include <Eigen/Core>
#include <bit>
#include <cmath>

#include "sidelight/guard/views/kernels.hpp"
#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/nn/relevance.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

using Index = Eigen::Index;

// The octaves follow these.
enum Measure : std::uint8_t { level, skew, variance, first_octave };

Index measures_in(std::size_t block) { return first_octave + std::countr_zero(block); }
Index idle_blocks(const Eigen::ArrayXXf& measures) { return std::max<Index>(measures.cols() / 30, 2); }

// A column for each block, in units of the noise. The level is measured from that of the idle beginning.
Eigen::ArrayXXf measure(std::span<const float> trace, std::size_t block, double noise) {
  Eigen::ArrayXXf measures(measures_in(block), trace.size() / block);
  std::vector<float> values(block);
  const float scale = 1 / noise;
  for (Index b = 0; b < measures.cols(); ++b) {
    std::ranges::transform(trace.subspan(b * block, block), values.begin(),
                           [scale](float value) { return value * scale; });
    const CentralMoments moments = central_moments(values);
    measures.col(b).head<3>() << moments.mean, moments.third, moments.variance;
    octave_powers(values, &measures(first_octave, b));
  }
  measures.row(level) -= measures.row(level).head(idle_blocks(measures)).mean();
  return measures;
}

Eigen::ArrayXd log_power(const Eigen::ArrayXXf& measures) {
  return (measures.row(variance) + measures.row(level).square() + 1e-6F).log().cast<double>().transpose();
}

// Page's cumulative sum: the last block before the power stays above the idle one. Zero if it never does.
Index onset(const Eigen::ArrayXXf& measures, double flicker) {
  const Eigen::ArrayXd power = log_power(measures);
  const double idle = power.head(idle_blocks(measures)).mean();
  double excess = 0;
  Index start = 0;
  for (Index b = 0; b < power.size(); ++b) {
    excess = std::max(excess + std::min((power[b] - idle) / flicker, 4.0) - 1.5, 0.0);
    if (excess == 0) start = b + 1;
    if (excess > 12) return start;
  }
  return 0;
}

// Calls task(span, its first block, its blocks) for each span that lies within the trace.
template <typename Task>
void each_span(const Envelope& view, const Eigen::ArrayXXf& measures, Task task) {
  const Index start = onset(measures, view.flicker);
  const auto edge = [&](std::size_t i) { return std::clamp<Index>(start + view.edges[i], 0, measures.cols()); };
  for (std::size_t i = 0; i + 1 < view.edges.size(); ++i) {
    if (edge(i + 1) > edge(i)) task(i, edge(i), edge(i + 1) - edge(i));
  }
}

double median_above_zero(std::vector<double> values) {
  std::erase(values, 0);
  std::ranges::sort(values);
  return values.empty() ? 1 : values[values.size() / 2];
}

}  // namespace

Envelope Envelope::for_length(std::size_t samples) {
  Envelope view{std::clamp<std::size_t>(std::bit_floor(samples / 256), 4, 128), {-1, 0}};
  while (-view.edges.front() * view.block < samples) view.edges.insert(view.edges.begin(), 2 * view.edges.front());
  while (view.edges.back() * view.block < samples)
    view.edges.push_back(view.edges.back() + std::max<std::ptrdiff_t>(view.edges.back() / 8, 1));
  return view;
}

Envelope Envelope::fit(const TraceSet& traces, std::size_t ripple, const Runtime& runtime) {
  Envelope view = for_length(traces.samples());
  const TraceSet some = spread_sample(traces, 200);
  const auto typical = [&](auto statistic) {
    std::vector<double> values(some.size());
    each_trace(some, runtime, "Reading", [&](std::size_t, std::size_t index, std::span<const float> trace) {
      std::vector<float> clean(trace.size());
      remove_ripple(trace, ripple, clean);
      values[index] = statistic(clean);
    });
    return median_above_zero(std::move(values));
  };
  view.noise = typical([](const std::vector<float>& trace) {
    const std::vector<double> all(trace.begin(), trace.end());
    // A noiseless beginning gives no unit.
    return std::sqrt(std::max(sample_moments(std::span(all).first(all.size() / 30 + 2)).variance,
                              1e-4 * sample_moments(all).variance));
  });
  view.flicker = typical([&](const std::vector<float>& trace) {
    const Eigen::ArrayXXf measures = measure(trace, view.block, view.noise);
    return std::sqrt(
        sample_moments({log_power(measures).data(), static_cast<std::size_t>(idle_blocks(measures))}).variance);
  });
  return view;
}

// The trace's own mean is one more channel. It is drift on a board, and may be the answer elsewhere.
nn::Shape Envelope::shape() const { return {edges.size() - 1, static_cast<std::size_t>(measures_in(block)) + 1}; }

void Envelope::look(const Sight& sight, std::span<float> out) const {
  const Eigen::ArrayXXf measures = measure(sight.clean, block, noise);
  auto spans = Eigen::ArrayXXf::Map(out.data(), measures.rows() + 1, std::ssize(edges) - 1);
  spans = 0;
  spans.row(measures.rows()) = phase_means(sight.raw, 1).front() / noise;
  each_span(*this, measures, [&](Index span, Index first, Index count) {
    // A glitch may overflow a cube.
    const Eigen::ArrayXf means = measures.middleCols(first, count).rowwise().mean().unaryExpr([](float mean) {
      return std::isfinite(mean) ? mean : 0;
    });
    spans.col(span).head(variance) = means.head(variance).asinh();
    spans.col(span).segment(variance, means.size() - variance) = (means.tail(means.size() - variance) + 0.05F).log();
  });
}

void Envelope::attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const {
  std::vector<float> of_span(edges.size() - 1);
  nn::spread_evenly(nn::class_activation(sensitivity), of_span);
  each_span(*this, measure(sight.clean, block, noise), [&](Index span, Index first, Index count) {
    nn::spread_evenly({&of_span[span], 1}, relevance.subspan(first * block, count * block));
  });
}

}  // namespace sidelight::guard
