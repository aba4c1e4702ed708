#include "sidelight/guard/views/residual.hpp"

#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/guard/views/kernels.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/numeric/moments.hpp"

namespace sidelight::guard {
namespace {

using Projection = Residual::Projection;

constexpr std::size_t most_components = 128;
constexpr std::size_t early_samples = 512;
constexpr std::size_t early_components = 64;
// Fewer traces get a smaller view, since there may be hundreds of such victims in a detector.
constexpr std::size_t many_traces = 1000;
// In the traces from which each sample's variance is judged.
constexpr std::size_t variance_samples = 48'000'000;

// A place in the trace, or past its end if the shift moves it outside.
std::size_t place_of(std::size_t sample, const Sight& sight) { return sample + sight.shift; }

void gather(std::span<const std::uint32_t> samples, const Sight& sight, float* out) {
  for (const std::uint32_t sample : samples)
    *out++ = place_of(sample, sight) < sight.clean.size() ? sight.clean[place_of(sample, sight)] : 0;
}

std::vector<std::uint32_t> all_samples(std::size_t length) {
  std::vector<std::uint32_t> samples(length);
  std::iota(samples.begin(), samples.end(), 0);
  return samples;
}

ColumnMoments moments_of(const Residual::Source& traces, std::size_t count, std::size_t length, int threads) {
  const std::vector<std::uint32_t> samples = all_samples(length);
  const std::size_t step = divide_up(count, std::max<std::size_t>(variance_samples / length, 8));
  std::vector<float> rows(divide_up(count, step) * length);
  traces([&](std::size_t index, const Sight& sight) {
    if (index % step == 0) gather(samples, sight, &rows[index / step * length]);
  });
  ColumnMoments moments;
  moments.add(rows_of(rows, length), threads);
  return moments;
}

std::vector<std::uint32_t> liveliest(const ColumnMoments& moments, std::size_t length, std::size_t wanted) {
  std::vector<std::uint32_t> samples = all_samples(length);
  if (length <= wanted) return samples;
  std::ranges::nth_element(samples, samples.begin() + wanted, std::greater(),
                           [&](std::uint32_t sample) { return moments.variance(sample); });
  samples.resize(wanted);
  std::ranges::sort(samples);
  return samples;
}

// Those that vary clearly more than the idle ones. A capture may end idle for longer than it begins so, and shifts
// empty its very ends, so the idle ones are taken from just before the end.
std::vector<std::uint32_t> first_lively(const ColumnMoments& moments, std::size_t length) {
  std::vector<double> idle;
  for (std::size_t i = length / 20; i <= length / 12; ++i) idle.push_back(moments.variance(length - 1 - i));
  std::ranges::sort(idle);
  const double bar = idle[idle.size() / 2] * (1 + 4.5 * std::sqrt(2.0 / moments.count()));
  std::vector<std::uint32_t> samples;
  for (std::uint32_t i = 0; i < length && samples.size() < early_samples; ++i) {
    if (moments.variance(i) > bar) samples.push_back(i);
  }
  return samples;
}

// Its components are scaled to give outputs whose mean square is 1.
Projection project(const Residual::Source& traces, std::size_t count, std::vector<std::uint32_t> samples,
                   std::size_t wanted, std::uint64_t seed, int threads) {
  Matrix rows(count, samples.size());
  traces([&](std::size_t index, const Sight& sight) { gather(samples, sight, &rows(index, 0)); });
  Eigen::RowVectorXf mean = Eigen::RowVectorXf::Zero(rows.cols());
  for (const auto& row : rows.rowwise()) mean += row / count;
  rows.rowwise() -= mean;
  // Squares of amperes or of picovolts would leave the range of a float.
  const float largest = rows.cwiseAbs().maxCoeff();
  if (largest > 0) rows /= largest;
  Matrix components = principal_components(rows, wanted, seed, threads);
  const float size = largest * std::sqrt(product(rows, components, Transpose::second, threads).array().square().mean());
  if (size > 0) components /= size;
  Projection projection{std::move(samples), {mean.begin(), mean.end()}};
  for (const auto& component : components.rowwise()) {
    const float step = projection.steps.emplace_back(component.cwiseAbs().maxCoeff() / INT8_MAX);
    for (const float weight : component) projection.components.push_back(step > 0 ? std::lrint(weight / step) : 0);
  }
  return projection;
}

// Calls task(projection, its first feature, the trace's departure from the mean at its samples).
template <typename Task>
void each_projection(const Residual& view, const Sight& sight, Task task) {
  for (const Projection* own : {&view.whole, &view.early}) {
    if (own->size() == 0) continue;
    std::vector<float> values(own->samples.size());
    gather(own->samples, sight, values.data());
    std::ranges::transform(values, own->mean, values.begin(), std::minus());
    task(*own, own == &view.whole ? 0 : view.whole.size(), values);
  }
}

}  // namespace

Residual Residual::fit(const Source& traces, std::size_t count, std::size_t length, std::uint64_t seed, int threads) {
  const ColumnMoments moments = moments_of(traces, count, length, threads);
  Residual view{project(traces, count, liveliest(moments, length, count < many_traces ? 16'384 : 32'768),
                        std::clamp<std::size_t>(count / 12, 4, most_components), seed, threads),
                {}};
  std::vector<std::uint32_t> first = first_lively(moments, length);
  if (count >= many_traces && first.size() == early_samples)
    view.early = project(traces, count, std::move(first), early_components, seed, threads);
  return view;
}

void Residual::look(const Sight& sight, std::span<float> out) const {
  each_projection(*this, sight, [&](const Projection& own, std::size_t first, const std::vector<float>& values) {
    weigh_by_rows(values, own.components, out.subspan(first, own.size()));
    for (std::size_t i = 0; i < own.size(); ++i) out[first + i] *= own.steps[i];
  });
}

void Residual::attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const {
  each_projection(*this, sight, [&](const Projection& own, std::size_t first, const std::vector<float>& values) {
    std::vector<float> gradient(values.size());
    for (std::size_t c = 0; c < own.size(); ++c) {
      const float weight = sensitivity.gradient[first + c] * own.steps[c];
      for (std::size_t i = 0; i < values.size(); ++i) gradient[i] += weight * own.components[c * values.size() + i];
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (place_of(own.samples[i], sight) < relevance.size())
        relevance[place_of(own.samples[i], sight)] += values[i] * gradient[i];
    }
  });
}

}  // namespace sidelight::guard
