#pragma once

#include "sidelight/guard/judge_training.hpp"

namespace sidelight::guard {

// Gives the one victim the template that it has in these traces, in step with the old one.
void retemplate(Detector& detector, const TraceSet& traces, const Runtime& runtime);

// Trains the networks that judge such traces a little further. The groups of the examples are their classes.
void retune(Detector& detector, const Examples& training, const Examples& validation, std::uint64_t seed,
            const Runtime& runtime);

}  // namespace sidelight::guard
