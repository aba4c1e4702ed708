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
  // The least range of any 16 neighbours, and the share of the readings that lie at one extreme.
  double narrowest = 0;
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
  // Whether some reading lies far beyond any of training. One is enough to mislead a judge.
  bool has_glitch(const Baseline& baseline) const {
    return !baseline.swing.hold(lowest - level) || !baseline.swing.hold(highest - level);
  }
};

// What can be told from any number of readings.
std::optional<SensorFault> fault_in_pause(std::span<const float> readings, const Baseline& baseline);

// There must be at least an edge of readings. `clean` gets them without their offset and ripple.
Vitals take_vitals(std::span<const float> readings, const Baseline& baseline, std::vector<float>& clean);

}  // namespace sidelight::guard
