#pragma once

#include "sidelight/guard/novelty.hpp"
#include "sidelight/guard/views/alignment.hpp"

namespace sidelight::guard {

// Absent if the benign traces are too few or too short. There need be no attacks.
std::optional<Novelty> fit_novelty(const TraceSet& benign, const TraceSet& attacks, std::size_t ripple,
                                   const Template& pattern, std::uint64_t seed, const Runtime& runtime);

}  // namespace sidelight::guard
