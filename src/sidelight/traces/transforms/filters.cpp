#include "sidelight/traces/transforms/filters.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace sidelight {
namespace {

using std::numbers::pi;

// A Hamming window on a sinc, for a cutoff in cycles a sample.
double windowed_sinc(double at, double cutoff, double reach) {
  if (std::abs(at) > reach) return 0;
  return (at == 0 ? 2 * cutoff : std::sin(2 * pi * cutoff * at) / (pi * at)) *
         (0.54 + 0.46 * std::cos(pi * at / reach));
}

template <typename T>
void mirror(std::span<const double> trace, std::ptrdiff_t margin, double level, std::span<T> out) {
  const std::ptrdiff_t size = std::ssize(trace);
  const auto beyond = [&](std::ptrdiff_t at) { return trace[mirrored(at, size)] - level; };
  for (std::ptrdiff_t at = 0; at < margin; ++at) out[at] = beyond(at - margin);
  for (std::ptrdiff_t at = 0; at < size; ++at) out[margin + at] = trace[at] - level;
  for (std::ptrdiff_t at = margin + size; at < std::ssize(out); ++at) out[at] = beyond(at - margin);
}

}  // namespace

std::ptrdiff_t mirrored(std::ptrdiff_t at, std::ptrdiff_t samples) {
  const std::ptrdiff_t turn = std::abs(at) % std::max<std::ptrdiff_t>(2 * samples - 2, 1);
  return turn < samples ? turn : 2 * samples - 2 - turn;
}

std::vector<float> filter_taps(const Transform& transform) {
  using enum TransformKind;
  const std::vector<double>& edges = transform.numbers;
  if (transform.kind == smooth) {
    const auto width = static_cast<std::size_t>(edges[0]);
    std::vector<float> taps(width | 1U, 1.0F / width);
    // An even width has half a tap at each end.
    if (width % 2 == 0) taps.front() = taps.back() = 0.5F / width;
    return taps;
  }
  // The response falls over two fifths of the narrowest band.
  const double narrowest = std::min({edges.front(), 0.5 - edges.back(), edges.size() > 1 ? edges[1] - edges[0] : 1});
  const int reach = std::min<double>(std::ceil(4 / narrowest), transform.samples);
  const auto low = [&](double cutoff) {
    const Eigen::ArrayXd taps = Eigen::ArrayXd::NullaryExpr(
        2 * reach + 1, [&](Eigen::Index at) { return windowed_sinc(at - reach, cutoff, reach); });
    return Eigen::ArrayXd(taps / taps.sum());
  };
  Eigen::ArrayXd taps = edges.size() > 1 ? Eigen::ArrayXd(low(edges[1]) - low(edges[0])) : low(edges[0]);
  if (transform.kind == highpass || transform.kind == bandstop) {
    taps = -taps;
    taps[reach] += 1;
  }
  return {taps.begin(), taps.end()};
}

Filter::Filter(const Transform& transform)
    : taps_(filter_taps(transform)),
      gain_(transform.kind == TransformKind::highpass || transform.kind == TransformKind::bandpass ? 0 : 1),
      extended_(transform.samples + taps_.size() - 1),
      fourier_(extended_.size()),
      response_(fourier_.forward(taps_)) {}

// The mean goes round the floats, so that a large offset costs no precision.
void Filter::apply(std::span<double> trace) {
  const double level = std::reduce(trace.begin(), trace.end()) / trace.size();
  mirror(trace, std::ssize(taps_) / 2, level, std::span(extended_));
  const std::span<const float> filtered =
      fourier_.inverse_of_product(fourier_.forward(extended_), response_).subspan(taps_.size() - 1);
  const double scale = 1.0 / fourier_.length();
  for (std::size_t at = 0; at < trace.size(); ++at) trace[at] = scale * filtered[at] + gain_ * level;
}

Resampler::Resampler(const Transform& transform)
    : ratio_(transform.numbers[0]), reach_(static_cast<std::ptrdiff_t>(std::ceil(8 / std::min(ratio_, 1.0)))) {
  const auto phases = static_cast<Eigen::Index>(std::ceil(1024 * std::min(ratio_, 1.0)));
  weights_ = decltype(weights_)::NullaryExpr(phases + 1, 2 * reach_ + 2, [&](Eigen::Index phase, Eigen::Index tap) {
    return windowed_sinc(tap - reach_ - 1.0 * phase / phases, std::min(ratio_, 1.0) / 2, reach_);
  });
  for (auto row : weights_.rowwise()) row /= row.sum();
}

std::pair<std::ptrdiff_t, std::span<const double>> Resampler::taps_for(std::size_t sample) const {
  const double place = sample / ratio_;
  const auto before = static_cast<std::ptrdiff_t>(place);
  const auto row = weights_.row(std::lrint((place - before) * (weights_.rows() - 1)));
  return {before - reach_, {row.data(), static_cast<std::size_t>(row.size())}};
}

void Resampler::apply(std::span<const double> trace, std::span<double> out) const {
  Eigen::RowVectorXd extended(trace.size() + weights_.cols());
  mirror(trace, reach_, 0, std::span(extended.data(), extended.size()));
  for (std::size_t j = 0; j < out.size(); ++j) {
    const auto [first, taps] = taps_for(j);
    out[j] =
        Eigen::RowVectorXd::Map(taps.data(), weights_.cols()).dot(extended.segment(first + reach_, weights_.cols()));
  }
}

}  // namespace sidelight
