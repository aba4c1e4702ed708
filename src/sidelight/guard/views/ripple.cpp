#include "sidelight/guard/views/ripple.hpp"

#include <algorithm>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t longest_period = 32;
constexpr std::size_t window = 512;
constexpr std::size_t windows_in_trace = 16;

double unexplained(std::span<const float> stretch, std::size_t period) {
  std::vector<float> rest(stretch.size());
  remove_ripple(stretch, period, rest);
  return std::accumulate(rest.begin(), rest.end(), 0.0, [](double sum, double value) { return sum + value * value; }) /
         (stretch.size() - period);
}

// How far the traces' patterns, each sorted, lie from their mean, as a share of its variance.
double pattern_spread(const TraceSet& traces, std::size_t period, const Runtime& runtime) {
  std::vector<std::vector<float>> patterns(traces.size());
  each_trace(traces, runtime, "Reading", [&](std::size_t, std::size_t index, std::span<const float> trace) {
    patterns[index].resize(period);
    remove_ripple(phase_means(trace, period), 1, patterns[index]);
    std::ranges::sort(patterns[index]);
  });
  double all = 0;
  double common = 0;
  for (std::size_t i = 0; i < period; ++i) {
    double sum = 0;
    for (const std::vector<float>& pattern : patterns) {
      sum += pattern[i];
      all += double{pattern[i]} * pattern[i];
    }
    common += sum * sum / patterns.size();
  }
  return all / common - 1;
}

}  // namespace

std::size_t find_ripple(const TraceSet& traces, const Runtime& runtime) {
  if (traces.samples() < window) return 1;
  const TraceSet some = spread_sample(traces, 32);
  std::vector<std::vector<double>> explained(longest_period + 1, std::vector<double>(some.size() * windows_in_trace));
  std::vector<double> variances(explained.front().size());
  each_trace(some, runtime, "Reading", [&](std::size_t, std::size_t index, std::span<const float> trace) {
    for (std::size_t i = 0; i < windows_in_trace; ++i) {
      const auto stretch = trace.subspan(i * (trace.size() - window) / (windows_in_trace - 1), window);
      const double variance = unexplained(stretch, 1);
      variances[index * windows_in_trace + i] = variance;
      for (std::size_t period = 2; period <= longest_period; ++period) {
        explained[period][index * windows_in_trace + i] = variance - unexplained(stretch, period);
      }
    }
  });
  // The device's own rhythms fill only parts of a trace, so a period is judged where it explains least.
  const auto low_end = [](std::vector<double> values) {
    std::ranges::sort(values);
    return values[values.size() / 10];
  };
  std::vector<double> least(explained.size());
  std::ranges::transform(explained, least.begin(), low_end);
  const double best = std::ranges::max(least);
  if (best <= 0.1 * low_end(variances)) return 1;
  const std::size_t period = std::ranges::find_if(least, [&](double own) { return own >= 0.7 * best; }) - least.begin();
  return pattern_spread(some, period, runtime) < 0.02 ? period : 1;
}

// Sums in rows of many periods, which vectorises, and about the first sample, so that an offset costs no precision.
std::vector<float> phase_means(std::span<const float> trace, std::size_t period) {
  std::vector<float> sums(period * divide_up(256, period));
  const float origin = trace.front();
  for (std::size_t at = 0; at < trace.size(); at += sums.size()) {
    for (std::size_t i = 0; i < std::min(sums.size(), trace.size() - at); ++i) sums[i] += trace[at + i] - origin;
  }
  for (std::size_t i = period; i < sums.size(); ++i) sums[i % period] += sums[i];
  sums.resize(period);
  for (std::size_t phase = 0; phase < period; ++phase)
    sums[phase] = origin + sums[phase] / divide_up(trace.size() - phase, period);
  return sums;
}

void remove_ripple(std::span<const float> trace, std::size_t period, std::span<float> out) {
  std::vector<float> means = phase_means(trace, period);
  for (std::size_t i = period; i < period * divide_up(256, period); ++i) means.push_back(means[i - period]);
  for (std::size_t at = 0; at < trace.size(); at += means.size()) {
    for (std::size_t i = 0; i < std::min(means.size(), trace.size() - at); ++i) out[at + i] = trace[at + i] - means[i];
  }
}

}  // namespace sidelight::guard
