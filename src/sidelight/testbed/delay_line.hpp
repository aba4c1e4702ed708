#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace sidelight::testbed {

// The delays within one sensor, in picoseconds. They are those of a Zynq 7045.
struct Routing {
  static constexpr double sampling_period = 7000;
  static constexpr double carry_delay = 53;
  // From a CARRY4's input to its four taps, which therefore flip out of order.
  static constexpr std::array<double, 4> tap_delays{139, 76, 110, carry_delay};

  static constexpr std::size_t taps = 32;

  // From the start of the carry chain.
  static double arrival(std::size_t tap) {
    const std::size_t carries = tap / tap_delays.size();
    return carries * carry_delay + tap_delays.at(tap % tap_delays.size());
  }

  std::array<double, 16> fine_steps;
  std::array<double, 4> coarse_steps;
};

// A calibrated bank of eight time-to-digital converters of 32 taps, whose counts are summed.
//
// The supply is given as a level: its height above the voltage at calibration, in the counts that evenly spaced taps
// would show. Real taps are uneven, and run out at both ends.
class DelayLines {
 public:
  // The seed decides the routing. Throws if a sensor has no setting that centres the clock's edge.
  explicit DelayLines(std::uint64_t seed);

  // A full count of 256 is given as 255.
  std::uint8_t read(float level) const { return counts_[step_of(level)]; }

  // Levels are told apart to a fraction of a count, within a reach.
  static constexpr float reach = 256;
  static constexpr float resolution = 32;
  static constexpr auto steps = static_cast<std::size_t>(2 * reach * resolution);
  static int step_of(float level) {
    return static_cast<int>(std::clamp((level + reach) * resolution, 0.0F, steps - 1.0F));
  }
  static double level_at(std::size_t step) { return (step + 0.5) / resolution - reach; }

  // A level that reads as the whole part of `count`, placed within that step by the fraction.
  double level_of(double count) const;

  const std::vector<Routing>& routing() const { return routing_; }
  // What every delay is multiplied by at this level.
  double slowing(double level) const { return 1 - level / counts_per_share_; }

 private:
  std::vector<Routing> routing_;
  double counts_per_share_ = 0;
  // The level from which each tap is reached, in rising order.
  std::vector<double> thresholds_;
  std::vector<std::uint8_t> counts_;
};

}  // namespace sidelight::testbed
