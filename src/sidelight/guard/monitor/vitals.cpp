#include "sidelight/guard/monitor/vitals.hpp"

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <ranges>

#include "sidelight/core/parallel.hpp"
#include "sidelight/guard/views/kernels.hpp"
#include "sidelight/guard/views/ripple.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t still_stretch = 16;

auto array_of(std::span<const float> values) { return Eigen::ArrayXf::Map(values.data(), std::ssize(values)); }

Measure measure(std::span<const float> clean) {
  const CentralMoments moments = central_moments(clean);
  return {moments.mean, std::log(moments.variance + 1e-36F)};
}

// How much busier one measure is than another. Work draws current, so a rise in variance counts only beside a fall in
// level: an idle ZC706 has bursts of noise, every 10 ms, that are louder than any inference.
double deviations(Measure own, Measure idle, const Baseline& baseline) {
  const double fall = (idle.level - own.level) / baseline.level_flicker;
  const double rise = (own.log_variance - idle.log_variance) / baseline.noise_flicker;
  return std::max(fall, (fall + std::min(rise, 2 * fall)) / std::numbers::sqrt2);
}

float narrowest_in(std::span<const float> readings) {
  float narrowest = HUGE_VALF;
  for (std::size_t at = 0; at + still_stretch <= readings.size(); at += still_stretch) {
    const auto stretch = Eigen::Array<float, still_stretch, 1>::Map(&readings[at]);
    narrowest = std::min(narrowest, stretch.maxCoeff() - stretch.minCoeff());
  }
  return narrowest;
}

SensorFault stillness(float lowest, float highest, const Sampling& sampling) {
  const bool at_limit = sampling.full_scale > 0 && (lowest <= 0 || highest + sampling.average >= sampling.full_scale);
  return at_limit ? SensorFault::saturated : SensorFault::stuck;
}

// Of whole periods, at the phase at which they begin.
Eigen::VectorXf ripple_in(std::span<const float> readings, std::size_t period) {
  const std::vector<float> means = phase_means(readings, period);
  return (array_of(means) - array_of(means).mean()).matrix().stableNormalized();
}

}  // namespace

Vitals take_vitals(std::span<const float> readings, const Baseline& baseline, std::vector<float>& clean) {
  const std::size_t ripple = baseline.ripple;
  const std::size_t edge = baseline.edge();
  const std::size_t last_edge = (readings.size() - edge) / ripple * ripple;
  clean.resize(readings.size());
  remove_ripple(readings, ripple, clean);
  const auto part = [&](std::size_t at, std::size_t count) { return measure(std::span(clean).subspan(at, count)); };
  Vitals vitals{.lowest = array_of(readings).minCoeff(),
                .highest = array_of(readings).maxCoeff(),
                .first = part(0, edge),
                .last = part(last_edge, edge)};
  for (std::size_t at = 0, block = baseline.block(); at + block <= clean.size(); at += block)
    vitals.blocks.push_back(part(at, block));
  vitals.level = std::max(array_of(readings.first(edge)).mean(), array_of(readings.subspan(last_edge, edge)).mean());
  vitals.log_noise = vitals.quieter_end().log_variance;
  if (ripple > 1)
    vitals.in_step = ripple_in(readings.first(edge), ripple).dot(ripple_in(readings.subspan(last_edge, edge), ripple));
  vitals.narrowest = std::min<double>(narrowest_in(readings), vitals.highest - vitals.lowest);
  int at_lowest = 0;
  int at_highest = 0;
  for (const float reading : readings) {
    at_lowest += static_cast<int>(reading == vitals.lowest);
    at_highest += static_cast<int>(reading == vitals.highest);
  }
  vitals.clipped = 1.0 * std::max(at_lowest, at_highest) / readings.size();
  return vitals;
}

std::optional<SensorFault> fault_in_pause(std::span<const float> readings, const Baseline& baseline) {
  if (narrowest_in(readings) >= baseline.least_range) return std::nullopt;
  return stillness(array_of(readings).minCoeff(), array_of(readings).maxCoeff(), baseline.sampling);
}

Measure Vitals::quieter_end() const {
  return {std::max(first.level, last.level), std::min(first.log_variance, last.log_variance)};
}

// Page's cumulative sum, run from either end. No one block can pass its bar.
std::optional<Stretch> Vitals::activity(Measure idle, const Baseline& baseline) const {
  const auto quiet_blocks = [&](const auto& in_order) -> std::optional<std::size_t> {
    double excess = 0;
    std::size_t quiet = 0;
    for (std::size_t seen = 1; const Measure& block : in_order) {
      excess = std::max(excess + std::min(deviations(block, idle, baseline), 5.0) - 2, 0.0);
      if (excess >= 8) return quiet;
      if (excess == 0) quiet = seen;
      ++seen;
    }
    return std::nullopt;
  };
  const std::optional<std::size_t> before = quiet_blocks(blocks);
  const std::optional<std::size_t> after = quiet_blocks(std::views::reverse(blocks));
  if (!before || !after) return std::nullopt;
  return Stretch{*before * baseline.block(), std::max(blocks.size() - *after, *before + 1) * baseline.block()};
}

Contrast Vitals::contrast(const Baseline& baseline) const {
  std::vector<Measure> before{{}};
  for (const Measure& block : blocks)
    before.push_back({before.back().level + block.level, before.back().log_variance + block.log_variance});
  const std::size_t inside = std::min(divide_up(baseline.length, baseline.block()), blocks.size() * 9 / 10);
  const std::size_t outside = blocks.size() - inside;
  const double weight = std::sqrt(1.0 * inside * outside / std::max<std::size_t>(blocks.size(), 1));
  Contrast best;
  for (std::size_t at = 0; inside > 0 && at <= outside; ++at) {
    const double levels = before[at + inside].level - before[at].level;
    const double noise = before[at + inside].log_variance - before[at].log_variance;
    const Measure rest{(before.back().level - levels) / outside, (before.back().log_variance - noise) / outside};
    const double score = weight * deviations({levels / inside, noise / inside}, rest, baseline);
    if (score > best.score) best = {score, {at * baseline.block(), (at + inside) * baseline.block()}};
  }
  return best;
}

std::optional<SensorFault> Vitals::fault(const Baseline& baseline) const {
  const SensorFault if_still = stillness(lowest, highest, baseline.sampling);
  if (lowest == highest || narrowest < baseline.least_range) return if_still;
  if (clipped > baseline.most_clipped) return log_noise < baseline.log_noise.low ? if_still : SensorFault::saturated;
  if (!baseline.level.hold(level)) return SensorFault::drifting;
  if (log_noise < baseline.log_noise.low) return SensorFault::stuck;
  if (in_step < baseline.least_in_step) return SensorFault::dropped;
  if (log_noise > baseline.log_noise.high) return SensorFault::noise;
  return std::nullopt;
}

}  // namespace sidelight::guard
