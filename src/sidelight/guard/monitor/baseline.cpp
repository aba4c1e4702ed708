#include "sidelight/guard/monitor/baseline.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/guard/monitor/vitals.hpp"
#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t most_traces = 1000;
// The share of training traces that may lie outside a bound, and be faulty themselves.
constexpr double stray = 0.005;

template <typename Item, typename Measure>
double quantile_of(const std::vector<Item>& items, double share, Measure measure) {
  std::vector<double> values(items.size());
  std::ranges::transform(items, values.begin(), measure);
  return quantile(std::move(values), share);
}

void fit_health(const std::vector<Vitals>& all, Baseline& baseline) {
  const auto bounds = [&](auto measure, double share, double margin) {
    return Bounds{quantile_of(all, share, measure) - margin, quantile_of(all, 1 - share, measure) + margin};
  };
  const auto spread = [&](auto measure) {
    const Bounds middle = bounds(measure, 0.16, 0);
    return (middle.high - middle.low) / 2;
  };
  const double noise = std::exp(quantile_of(all, 0.5, &Vitals::log_noise) / 2);
  baseline.usual_level = bounds(&Vitals::level, 0.1, 0);
  baseline.level = bounds(&Vitals::level, stray, 3 * std::max(spread(&Vitals::level), noise));
  baseline.log_noise = bounds(&Vitals::log_noise, stray, std::numbers::ln2 + 3 * spread(&Vitals::log_noise));
  const double down = quantile_of(all, 1 - stray, [](const Vitals& one) { return one.level - one.lowest; });
  const double up = quantile_of(all, 1 - stray, [](const Vitals& one) { return one.highest - one.level; });
  const double margin = (down + up) / 8 + 3 * noise;
  baseline.swing = {-down - margin, up + margin};
  baseline.least_range = quantile_of(all, stray, &Vitals::narrowest) / 4;
  baseline.most_clipped = 0.02 + 3 * quantile_of(all, 1 - stray, &Vitals::clipped);
  if (quantile_of(all, stray, &Vitals::in_step) > 0.9) baseline.least_in_step = 0.75;
}

void fit_activity(const std::vector<Vitals>& all, std::span<const std::ptrdiff_t> shifts, Baseline& baseline) {
  baseline.lead = baseline.samples / 4;
  baseline.length = baseline.samples / 2;
  if (all.front().blocks.empty()) return;
  const auto flicker = [&](double Measure::* own) {
    return 1e-9 +
           quantile_of(all, 0.68, [&](const Vitals& one) { return std::abs(one.blocks.back().*own - one.first.*own); });
  };
  baseline.level_flicker = flicker(&Measure::level);
  baseline.noise_flicker = flicker(&Measure::log_variance);
  std::vector<std::ptrdiff_t> leads;
  std::vector<std::size_t> lengths;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const std::optional<Stretch> activity = all[i].activity(all[i].first, baseline);
    if (!activity) continue;
    leads.push_back(activity->begin - shifts[i]);
    lengths.push_back(activity->end - activity->begin);
  }
  if (5 * lengths.size() < all.size()) return;
  baseline.lead = std::clamp<std::ptrdiff_t>(quantile(leads, 0.5), 0, baseline.samples - 1);
  baseline.length =
      std::min(quantile(lengths, baseline.one_victim ? 0.8 : 1 - stray), baseline.samples - baseline.lead);
  const auto contrast = [&](double share) {
    return quantile_of(all, share, [&](const Vitals& one) { return one.contrast(baseline).score; });
  };
  if (contrast(0.1) > Contrast::faint) baseline.least_activity = std::max(Contrast::faint, 0.3 * contrast(0.02));
}

}  // namespace

std::string difference_in_rate(const Sampling& own, const Baseline& baseline) {
  const Sampling& trained = baseline.sampling;
  // A template slips by a reading if the rate is off by one part in the trace's length.
  const auto differ = [&](double first, double second) {
    return first > 0 && second > 0 && std::abs(first / second - 1) * baseline.samples > 1;
  };
  if (differ(own.readings_per_second, trained.readings_per_second)) {
    return fmt::format(
        "it has {} readings a second, and the detector was trained on {}; capture with the --period of training",
        with_commas(std::llround(own.readings_per_second)), with_commas(std::llround(trained.readings_per_second)));
  }
  if (!differ(own.average, trained.average) && !differ(own.full_scale, trained.full_scale)) return {};
  return fmt::format(
      "each reading adds up {} to at most {}, and in training {} to at most {}; capture with the --average and the "
      "sensor of training",
      counted(own.average, "clock"), own.full_scale, trained.average, trained.full_scale);
}

std::size_t Baseline::edge() const { return divide_up(std::max<std::size_t>(samples / 30, 2), ripple) * ripple; }

std::size_t Baseline::block() const {
  return divide_up(std::clamp<std::size_t>(samples / 64, 48, 256), ripple) * ripple;
}

Baseline Baseline::fit(const TraceSet& traces, const Sampling& sampling, bool one_victim, const Template* pattern,
                       const Runtime& runtime) {
  Baseline baseline{sampling, traces.samples(), find_ripple(traces, runtime)};
  baseline.one_victim = one_victim;
  if (sampling.trigger_at >= traces.samples()) baseline.sampling.trigger_at.reset();
  const TraceSet some = spread_sample(traces, most_traces);
  std::vector<Vitals> all(some.size());
  std::vector<std::ptrdiff_t> shifts(some.size());
  std::vector<Fourier> fouriers;
  while (pattern != nullptr && std::ssize(fouriers) < runtime.threads) fouriers.emplace_back(traces.samples());
  each_trace(some, runtime, "Reading", [&](std::size_t worker, std::size_t index, std::span<const float> trace) {
    std::vector<float> clean;
    all[index] = take_vitals(trace, baseline, clean);
    if (pattern != nullptr) shifts[index] = pattern->find(fouriers[worker].forward(clean), fouriers[worker]).shift;
  });
  fit_health(all, baseline);
  fit_activity(all, shifts, baseline);
  return baseline;
}

}  // namespace sidelight::guard
