#pragma once

#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/screening.hpp"

namespace sidelight {

// Guesses the key of some traces with a model and, if the key is known, measures how many traces that takes.
Evaluation attack(Model model, const TraceInput& input, const ScoringOptions& options, const Runtime& runtime);

// A predictor's smoothed log-probabilities, as [trace][class].
std::vector<float> predict(const Predictor& predictor, TraceStream& traces, const Runtime& runtime);

// Everything in an evaluation but its findings and verdict.
Evaluation score(Model model, const Screened& screened, TraceStream& traces, const ScoringOptions& options,
                 const Runtime& runtime);

}  // namespace sidelight
