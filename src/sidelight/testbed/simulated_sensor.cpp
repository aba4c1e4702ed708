#include "sidelight/testbed/simulated_sensor.hpp"

#include <bit>
#include <cmath>
#include <numeric>

namespace sidelight::testbed {
namespace {

namespace map = sensor::map;

constexpr std::size_t sums_at_once = 1024;

}  // namespace

SimulatedSensor::SimulatedSensor(const Board& board, const Workload& workload, bool has_trigger, std::uint64_t seed)
    : board_(board),
      has_trigger_(has_trigger),

      running_(board, workload, seed),
      delays_(board.sensor().routing().size()) {}

std::uint32_t SimulatedSensor::read(std::uint32_t offset) {
  if (offset == map::data_at) return taken_ < words_.size() ? words_[taken_++] : 0;
  if (offset == map::waiting_at && wanted_ && taken_ == words_.size()) {
    words_.clear();
    taken_ = 0;
    const auto mode = static_cast<sensor::Mode>(map::output_mode.in(output_));
    mode == sensor::Mode::sum ? add_sums() : add_sensors(mode);
  }
  switch (offset) {
    case map::identity_at: return map::identity;
    case map::shape_at:
      return map::shape_sensors.of(delays_.size()) | map::shape_taps.of(Routing::taps) |
             map::shape_version.of(map::version);
    case map::clock_at: return static_cast<std::uint32_t>(accelerator_hertz) * clock_ratio;
    case map::run_at: return wanted_ ? map::run_wanted.of(1) | map::run_running.of(1) : 0;
    case map::waiting_at: return words_.size() - taken_;
    default: return 0;
  }
}

void SimulatedSensor::write(std::uint32_t offset, std::uint32_t value) {
  if (offset == map::run_at) wanted_ = map::run_wanted.in(value) != 0;
  if (wanted_) return;
  if (offset == map::output_at) output_ = value;
  if (offset == map::pace_at) pace_ = value;
  if (offset < map::delay_at) return;
  delays_.at((offset - map::delay_at) / 4) = value;
  sums_.clear();
}

// A tap shows the clock as it was one delay ago, and the clock was low for the half period before it was sampled.
std::uint32_t SimulatedSensor::taps_of(std::size_t sensor, double level) const {
  const Routing& routing = board_.sensor().routing().at(sensor);
  const double line =
      std::accumulate(routing.coarse_steps.begin(), &routing.coarse_steps.at(map::delay_coarse.in(delays_[sensor])) + 1,
                      0.0) +
      std::accumulate(routing.fine_steps.begin(), &routing.fine_steps.at(map::delay_fine.in(delays_[sensor])) + 1, 0.0);
  std::uint32_t bits = 0;
  for (std::size_t tap = 0; tap < Routing::taps; ++tap) {
    const double halves =
        2 * (line + Routing::arrival(tap)) * board_.sensor().slowing(level) / Routing::sampling_period;
    bits |= static_cast<std::uint32_t>(halves) % 2 << tap;
  }
  return bits;
}

// At the voltage of calibration and without noise, so that the driver finds the settings that the testbed has.
void SimulatedSensor::add_sensors(sensor::Mode mode) {
  constexpr double level = 0;
  if (mode == sensor::Mode::raw) return words_.push_back(taps_of(map::output_sensor.in(output_), level));
  words_.resize(delays_.size() / 4);
  for (std::size_t sensor = 0; sensor < delays_.size(); ++sensor)
    words_[sensor / 4] |= std::popcount(taps_of(sensor, level)) << sensor % 4 * 8;
}

void SimulatedSensor::add_sums() {
  while (sums_.size() < DelayLines::steps) {
    int sum = 0;
    for (std::size_t sensor = 0; sensor < delays_.size(); ++sensor)
      sum += std::popcount(taps_of(sensor, DelayLines::level_at(sums_.size())));
    sums_.push_back(sum);
  }
  const std::uint64_t period = map::pace_period.in(pace_) + 1;
  const std::uint64_t average = map::pace_average.in(pace_) + 1;
  const std::uint64_t first = sampled_ / clock_ratio;
  const std::span<const float> levels = running_.levels(first, sums_at_once * period / clock_ratio + 2);
  const std::size_t started_before = running_.started_by(first);
  const bool any_start = running_.started_by(first + levels.size()) != started_before;
  for (; words_.size() < sums_at_once; sampled_ += period) {
    std::uint32_t sum = 0;
    for (std::uint64_t at = sampled_; at < sampled_ + average; ++at)
      sum += sums_[DelayLines::step_of(levels[at / clock_ratio - first])];
    const std::size_t started = any_start ? running_.started_by((sampled_ + period - 1) / clock_ratio) : started_before;
    const bool busy = sampled_ / clock_ratio < running_.end_of(started);
    words_.push_back(std::min(sum, map::reading_sum.largest()) |
                     (has_trigger_ ? map::reading_busy.of(busy ? 1 : 0) | map::reading_inference.of(started) : 0));
  }
}

}  // namespace sidelight::testbed
