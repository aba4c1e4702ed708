#pragma once

#include "sidelight/guard/monitor/baseline.hpp"
#include "sidelight/guard/monitor/faults.hpp"

namespace sidelight::guard {

// Of some readings without their ripple.
struct Measure {
  double level = 0;
  double log_variance = 0;
};

// Where work lowered the level or raised the variance.
struct Stretch {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// How far the busiest stretch of an inference's length stands out from the rest, in deviations of idle noise.
struct Contrast {
  // Idle noise reaches the first about once in a thousand traces, and never the second.
  static constexpr double faint = 4.5;
  static constexpr double plain = 12;

  double score = 0;
  Stretch where{};
};

// What some readings say of the sensor, and of whether anything ran.
struct Vitals {
  // When idle.
  double level = 0;
  double log_noise = 0;
  // The shares of the readings that lie in stretches of one value, and at either extreme.
  double still = 0;
  double clipped = 0;
  float lowest = 0;
  float highest = 0;
  // The correlation of the ripple at one end with that at the other. Readings that went missing put it out of step.
  double in_step = 1;

  Measure first{};
  Measure last{};
  std::vector<Measure> blocks{};

  Measure quieter_end() const;
  // From the first work that is plain against `idle` to the last.
  std::optional<Stretch> activity(Measure idle, const Baseline& baseline) const;
  // More sensitive, since it knows the length.
  Contrast contrast(const Baseline& baseline) const;
  std::optional<SensorFault> fault(const Baseline& baseline) const;
};

// There must be at least an edge of readings. `clean` gets them without their offset and ripple.
Vitals take_vitals(std::span<const float> readings, const Baseline& baseline, std::vector<float>& clean);

}  // namespace sidelight::guard
