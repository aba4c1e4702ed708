#pragma once

#include "sidelight/model/prediction.hpp"
#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/screening.hpp"

namespace sidelight {

// Guesses the key of some traces with a model and, if the key is known, measures how many traces that takes.
Evaluation attack(const Model& model, const TraceInput& input, const ScoringOptions& options, const Runtime& runtime);

// Everything in an evaluation but its findings and verdict.
Evaluation score(const Model& model, const Screened& screened, const std::string& simulation, ModelInput& traces,
                 const ScoringOptions& options, const Runtime& runtime);

}  // namespace sidelight
