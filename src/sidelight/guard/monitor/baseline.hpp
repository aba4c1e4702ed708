#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/guard/views/alignment.hpp"
#include "sidelight/traces/sampling.hpp"

namespace sidelight::guard {

struct Bounds {
  double low = 0;
  double high = 0;

  bool hold(double value) const { return value >= low && value <= high; }
};

// What the sensor looked like in training, whatever the class. docs/watching.md gives each rule.
struct Baseline {
  Sampling sampling{};
  std::size_t samples = 0;
  std::size_t ripple = 1;

  // The deviations of an idle block's level, and of the log of its variance.
  double level_flicker = 1;
  double noise_flicker = 1;
  // An inference has at least this contrast. Zero if too many had none.
  double least_activity = 0;
  // Where in a trace it begins to show, and for how long.
  std::size_t lead = 0;
  std::size_t length = 0;
  bool one_victim = true;

  // Most traces had an idle level within the first. A sound sensor stays within the others.
  Bounds usual_level{};
  Bounds level{};
  Bounds log_noise{};
  // Of single readings, about the idle level.
  Bounds swing{};
  double least_range = 0;
  double most_clipped = 1;
  double least_in_step = -1;

  // The readings at either end of a trace that are taken to be idle, and those in a block.
  std::size_t edge() const;
  std::size_t block() const;

  // `pattern` is the victim's template, if there is one victim and it has one.
  static Baseline fit(const TraceSet& traces, const Sampling& sampling, bool one_victim, const Template* pattern,
                      const Runtime& runtime);
};

// How readings were taken otherwise than in training, and what to do. Empty if they were not, as far as is known.
std::string difference_in_rate(const Sampling& own, const Baseline& baseline);

}  // namespace sidelight::guard
