#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight::guard {

// A sensor that is read at one rate and clocked at another shows a short pattern, which may be most of its variance.
// Returns the period of one that runs through all of every trace and is the same in all but phase, so that it says
// nothing of their classes; otherwise 1.
std::size_t find_ripple(const TraceSet& traces, const Runtime& runtime);

// The mean of the samples at each phase.
std::vector<float> phase_means(std::span<const float> trace, std::size_t period);

// Subtracts from each sample the mean of all that share its phase, and with it the trace's offset.
void remove_ripple(std::span<const float> trace, std::size_t period, std::span<float> out);

}  // namespace sidelight::guard
