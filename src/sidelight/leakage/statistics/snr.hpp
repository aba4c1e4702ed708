#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/leakage/formula.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// The variance of the classes' means over the variance within them, each weighted by its traces (Mangard, 2004).
struct Snr {
  std::vector<float> by_sample;
  // Those that occur.
  std::size_t classes = 0;
  // What noise alone passes anywhere, in any of the targets that were measured together, one time in a hundred.
  double threshold = 0;

  std::size_t peak() const { return std::ranges::max_element(by_sample) - by_sample.begin(); }
  bool leaks() const { return by_sample[peak()] > threshold; }
};

// The classes of traces first … first + count − 1, for each target.
using Classifier = std::function<std::vector<std::vector<std::uint8_t>>(std::size_t first, std::size_t count)>;

// The labels must be below `classes`.
std::vector<Snr> measure_snr(const TraceSet& traces, std::size_t targets, std::size_t classes,
                             const Classifier& classify, const Runtime& runtime);
// A cipher key that is given stands for those of the traces.
std::vector<Snr> measure_snr(const TraceSet& traces, std::span<const Formula> targets,
                             std::span<const std::uint8_t> key, const Runtime& runtime);

// So many samples, from the best of each target in turn.
std::vector<std::uint32_t> strongest_samples(std::span<const Snr> measured, std::size_t count);

}  // namespace sidelight
