#include "sidelight/testbed/delay_line.hpp"

#include <array>
#include <cmath>

#include "sidelight/core/error.hpp"
#include "sidelight/core/random.hpp"

namespace sidelight::testbed {
namespace {

constexpr std::size_t sensors = 8;
constexpr std::size_t taps = Routing::taps;

struct Setting {
  double initial_delay = 0;
  // The time that the rising edge has had when it is sampled: one period, or two on a long line.
  double allowed = 0;

  double count() const {
    double reached = 0;
    for (std::size_t tap = 0; tap < taps; ++tap) reached += initial_delay + Routing::arrival(tap) <= allowed ? 1 : 0;
    return reached;
  }
};

// Of the 64 settings of the coarse and fine lines, the one whose rising edge is nearest the middle of the taps.
Setting calibrate(const Routing& routing) {
  const auto off_centre = [](const Setting& setting) { return std::abs(setting.count() - taps / 2.0); };
  Setting best;
  double coarse = 0;
  for (const double block : routing.coarse_steps) {
    double delay = coarse += block;
    for (const double step : routing.fine_steps) {
      delay += step;
      const Setting setting{delay, std::ceil(delay / Routing::sampling_period) * Routing::sampling_period};
      if (off_centre(setting) < off_centre(best)) best = setting;
    }
  }
  if (off_centre(best) >= taps / 2.0)
    throw Error("no setting of a simulated sensor centres the edge; choose another place");
  return best;
}

}  // namespace

DelayLines::DelayLines(std::uint64_t seed) {
  Random random(seed, Stream::board, 1);
  // Every delay shrinks by the same share as the voltage rises.

  for (std::size_t sensor = 0; sensor < sensors; ++sensor) {
    Routing& routing = routing_.emplace_back();
    for (double& step : routing.fine_steps) step = random.uniform(140, 620);
    for (double& step : routing.coarse_steps) step = random.uniform(1550, 2000);
    const Setting setting = calibrate(routing);
    counts_per_share_ += setting.allowed * Routing::tap_delays.size() / Routing::carry_delay;
    for (std::size_t tap = 0; tap < taps; ++tap) {
      thresholds_.push_back(1 - setting.allowed / (setting.initial_delay + Routing::arrival(tap)));
    }
  }
  for (double& threshold : thresholds_) threshold *= counts_per_share_;
  std::ranges::sort(thresholds_);
  counts_.resize(steps);
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    const auto reached = std::ranges::upper_bound(thresholds_, level_at(i)) - thresholds_.begin();
    counts_[i] = std::min<std::ptrdiff_t>(reached, 255);
  }
}

double DelayLines::level_of(double count) const {
  const auto step = static_cast<std::size_t>(std::clamp<double>(count, 1, thresholds_.size() - 1));
  return std::lerp(thresholds_[step - 1], thresholds_[step], count - step);
}

}  // namespace sidelight::testbed
