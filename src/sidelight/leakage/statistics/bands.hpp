#pragma once

#include <functional>

#include "sidelight/core/runtime.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// A result takes some tens of bytes for each sample.
inline constexpr std::size_t max_tested_samples = 10'000'000;

void check_testable(const TraceSet& traces);

// The same samples of every trace.
struct Band {
  TraceSet traces;
  std::size_t first_sample;
  // Says that so many of its traces are done.
  std::function<void(std::size_t)> progress;
};

// Cuts traces into as many bands as their sums need to fit in memory. Each sample is still read only once.
void each_band(const TraceSet& traces, std::size_t bytes_for_sample, const Runtime& runtime,
               const std::function<void(const Band&)>& visit);

}  // namespace sidelight
