#pragma once

#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/portfolio/options.hpp"
#include "sidelight/workflow/split.hpp"

namespace sidelight {

// Profiles on one part of a file and attacks the other.
Evaluation evaluate(const TraceInput& input, const ProfileOptions& profiling, const ScoringOptions& scoring,
                    const Runtime& runtime);
Evaluation evaluate(const Split& split, const ProfileOptions& profiling, const ScoringOptions& scoring,
                    const Runtime& runtime);

}  // namespace sidelight
