#pragma once

#include <cmath>

#include "sidelight/core/runtime.hpp"
#include "sidelight/leakage/formula.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// The variance of the classes' means over the variance within them, each weighted by its traces (Mangard, 2004).
struct Snr {
  std::vector<float> by_sample;
  // Those that occur.
  std::size_t classes = 0;
  // The highest of the samples that leak or, if none does, of all.
  std::size_t peak = 0;
  // What that sample must pass. Noise alone passes such a bar somewhere, in any of the targets that were measured
  // together, one time in a hundred.
  double threshold = HUGE_VAL;

  bool leaks() const { return by_sample[peak] > threshold; }
  // Adds the samples that come next.
  void append(const Snr& later);
};

// With a class for each trace. If they are a window of longer ones that are all tested, `all_samples` is their length.
Snr measure_snr(const TraceSet& traces, std::span<const std::uint8_t> labels, const Runtime& runtime,
                std::size_t all_samples = 0);
// A cipher key that is given stands for those of the traces.
std::vector<Snr> measure_snr(const TraceSet& traces, std::span<const Formula> targets,
                             std::span<const std::uint8_t> key, const Runtime& runtime, std::size_t all_samples = 0);

// So many samples, from the best of each target in turn.
std::vector<std::uint32_t> strongest_samples(std::span<const Snr> measured, std::size_t count);

}  // namespace sidelight
