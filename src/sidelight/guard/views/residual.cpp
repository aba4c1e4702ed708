#include "sidelight/guard/views/residual.hpp"

#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/numeric/moments.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t most_components = 128;
// Traces from which each sample's variance is judged.
constexpr std::size_t variance_samples = 48'000'000;

// A place in the trace, or past its end if the shift moves it outside.
std::size_t place_of(std::size_t sample, const Sight& sight) { return sample + sight.shift; }

void gather(std::span<const std::uint32_t> samples, const Sight& sight, float* out) {
  for (const std::uint32_t sample : samples)
    *out++ = place_of(sample, sight) < sight.clean.size() ? sight.clean[place_of(sample, sight)] : 0;
}

std::vector<std::uint32_t> liveliest(const Residual::Source& traces, std::size_t count, std::size_t length,
                                     std::size_t wanted, int threads) {
  std::vector<std::uint32_t> samples(length);
  std::iota(samples.begin(), samples.end(), 0);
  if (length <= wanted) return samples;
  const std::size_t step = divide_up(count, std::max<std::size_t>(variance_samples / length, 8));
  std::vector<float> rows(divide_up(count, step) * length);
  traces([&](std::size_t index, const Sight& sight) {
    if (index % step == 0) gather(samples, sight, &rows[index / step * length]);
  });
  ColumnMoments moments;
  moments.add(rows_of(rows, length), threads);
  std::ranges::nth_element(samples, samples.begin() + wanted, std::greater(),
                           [&](std::uint32_t sample) { return moments.variance(sample); });
  samples.resize(wanted);
  std::ranges::sort(samples);
  return samples;
}

std::vector<float> departure(const Residual& view, const Sight& sight) {
  std::vector<float> values(view.samples.size());
  gather(view.samples, sight, values.data());
  std::ranges::transform(values, view.mean, values.begin(), std::minus());
  return values;
}

}  // namespace

Residual Residual::fit(const Source& traces, std::size_t count, std::size_t length, std::uint64_t seed, int threads) {
  Residual view{liveliest(traces, count, length, count < 1000 ? 16'384 : 32'768, threads), {}, {}};
  Matrix rows(count, view.samples.size());
  traces([&](std::size_t index, const Sight& sight) { gather(view.samples, sight, &rows(index, 0)); });
  Eigen::RowVectorXf mean = Eigen::RowVectorXf::Zero(rows.cols());
  for (const auto& row : rows.rowwise()) mean += row / count;
  rows.rowwise() -= mean;
  // Squares of amperes or of picovolts would leave the range of a float.
  if (const float largest = rows.cwiseAbs().maxCoeff(); largest > 0) rows /= largest;
  const Matrix components =
      principal_components(rows, std::clamp<std::size_t>(count / 12, 4, most_components), seed, threads);
  view.mean.assign(mean.begin(), mean.end());
  view.components.assign(components.data(), components.data() + components.size());
  return view;
}

void Residual::look(const Sight& sight, std::span<float> out) const {
  const std::vector<float> values = departure(*this, sight);
  constexpr std::array<float, 1> no_bias{};
  nn::cpu::multiply(nn::cpu::DotProducts{out.size(), samples.size(), 1, components.data(), values.data(),
                                         no_bias.data(), out.data()});
}

void Residual::attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const {
  const std::vector<float> values = departure(*this, sight);
  std::vector<float> gradient(samples.size());
  nn::cpu::multiply(nn::cpu::Product{1,
                                     sensitivity.gradient.size(),
                                     samples.size(),
                                     {sensitivity.gradient.data(), 0},
                                     components.data(),
                                     gradient.data()});
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (place_of(samples[i], sight) < relevance.size())
      relevance[place_of(samples[i], sight)] += values[i] * gradient[i];
  }
}

}  // namespace sidelight::guard
