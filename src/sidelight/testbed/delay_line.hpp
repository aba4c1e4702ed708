#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace sidelight::testbed {

// A calibrated bank of eight time-to-digital converters of 32 taps, whose counts are summed.
//
// The supply is given as a level: its height above the voltage at calibration, in the counts that evenly spaced taps
// would show. Real taps are uneven, and run out at both ends.
class DelayLines {
 public:
  // The seed decides the routing. Throws if a sensor has no setting that centres the clock's edge.
  explicit DelayLines(std::uint64_t seed);

  // A full count of 256 is given as 255.
  std::uint8_t read(float level) const {
    return counts_[static_cast<int>(std::clamp((level + reach) * resolution, 0.0F, 2 * reach * resolution - 1))];
  }

  // A level that reads as the whole part of `count`, placed within that step by the fraction.
  double level_of(double count) const;

 private:
  static constexpr float reach = 256;
  static constexpr float resolution = 32;

  // The level from which each tap is reached, in rising order.
  std::vector<double> thresholds_;
  std::vector<std::uint8_t> counts_;
};

}  // namespace sidelight::testbed
