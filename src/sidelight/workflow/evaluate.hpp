#pragma once

#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/profile.hpp"

namespace sidelight {

// Profiles on one part of a file and attacks the other. Unless the file or the user splits it, the last fifth, and at
// most 50,000 traces, is attacked.
Evaluation evaluate(const TraceInput& input, const ProfileOptions& profiling, const ScoringOptions& scoring,
                    const Runtime& runtime);

}  // namespace sidelight
