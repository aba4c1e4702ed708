#pragma once

#include <optional>

#include "sidelight/traces/alignment/alignment.hpp"

namespace sidelight {

struct FittedAlignment {
  Alignment alignment;
  AlignmentEffect effect{};
};

struct AlignmentRequest {
  bool elastic = false;
  // The samples of the first trace to look for in the others.
  std::optional<Columns> window{};
  std::optional<std::size_t> reach{};
};

// Whole shifts that would only follow noise are not made, unless a window is given: the reach is then zero.
FittedAlignment fit_alignment(const TraceSet& traces, const AlignmentRequest& request, const Runtime& runtime);

// Learns a reference from the traces themselves, by aligning and averaging in turn. Absent if they seem aligned
// already.
std::optional<FittedAlignment> fit_alignment(const TraceSet& traces, const Standardisation& standardisation,
                                             const Runtime& runtime);

}  // namespace sidelight
