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

// The parts of that which need no traces. `predict` gives log-probabilities, as [trace][class].
AttackSet attack_set_of(const KnownTraces& known, const std::string& simulation);
void score_bytes(Evaluation& evaluation, const KnownTraces& known,
                 const std::function<Matrix(const Predictor&)>& predict, const Runtime& runtime);

}  // namespace sidelight
