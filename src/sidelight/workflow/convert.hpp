#pragma once

#include "sidelight/traces/held_set.hpp"
#include "sidelight/workflow/classical/examined_set.hpp"

namespace sidelight {

// Writes the traces, transformed, with all their fields and any key that is given. Transforms are fitted on the
// profiling group if there is one. Samples are rounded only if a type is given.
SetRecord convert(const TraceInput& input, const TestOptions& options, const std::filesystem::path& out,
                  std::optional<NumberType> type, const Runtime& runtime);

// The same into memory.
std::pair<SetRecord, HeldSet> convert(const TraceInput& input, const TestOptions& options,
                                      std::optional<NumberType> type, const Runtime& runtime);

}  // namespace sidelight
