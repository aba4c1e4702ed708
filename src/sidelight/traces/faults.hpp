#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sidelight/core/runtime.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

enum class Fault : std::uint8_t {
  none,
  // One value from end to end, as a missed trigger, a saturated input or a row that was never filled leaves it.
  flat,
  // A sample so far out that this one trace would decide its scale, and drown what the others say there.
  wild,
};

inline bool is_flat(std::span<const float> trace) {
  return std::ranges::adjacent_find(trace, std::not_equal_to()) == trace.end();
}

// The fault of each trace. Wild ones are looked for only if asked, and only while they are few.
std::vector<Fault> find_faults(const TraceSet& traces, bool find_wild, const Runtime& runtime);

}  // namespace sidelight
