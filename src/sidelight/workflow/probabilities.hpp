#pragma once

#include "sidelight/workflow/aim.hpp"
#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/known_traces.hpp"

namespace sidelight {

// What a model that was trained elsewhere was taught.
struct ForeignLabels {
  // Without a leakage model, 9 classes are the S-box's Hamming weight and 256 its value.
  Aim aim{};
  // Whether every class counted the same in training, as under class weights, SMOTE or CER.
  bool balanced = false;
};

// A model with one predictor, of so many classes and without members, for each byte of the aim.
Model foreign_model(const std::filesystem::path& file, std::size_t classes, const ForeignLabels& labels);

bool holds_probabilities(const std::filesystem::path& file, const ReadOptions& reading);

// Attacks with anyone's output for some traces: probabilities, their logarithms or logits, as [trace][class] or
// [trace][byte][class]. The input gives their texts and key, and need not name a file.
Evaluation score_probabilities(const std::filesystem::path& file, const ForeignLabels& labels, TraceInput input,
                               const ScoringOptions& options, const Runtime& runtime);

}  // namespace sidelight
