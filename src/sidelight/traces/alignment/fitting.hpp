#pragma once

#include <optional>

#include "sidelight/traces/alignment/alignment.hpp"

namespace sidelight {

struct FittedAlignment {
  Alignment alignment;
  // The share of the traces' variance that is left after it.
  double variance_left;
};

// Learns a reference from the traces themselves, by aligning and averaging in turn. Absent if they seem aligned
// already.
std::optional<FittedAlignment> fit_alignment(const TraceSet& traces, const Standardisation& standardisation,
                                             const Runtime& runtime);

}  // namespace sidelight
