#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sidelight/numeric/matrix.hpp"

// Calibrates and combines models. Each gives its evidence as log-likelihoods, [trace][class], and these add.
namespace sidelight::nn {

// Traces that no model learned from.
struct Hearing {
  std::vector<std::uint8_t> classes;
  std::vector<double> starting_odds;
  // Whether each class counts the same, however many traces it has.
  bool balanced;
};

// The log-probability of each class for each trace.
Matrix add_up(std::span<const Matrix> evidence, std::span<const double> weights, std::span<const double> starting_odds);

// Each trace's cross entropy.
std::vector<double> losses(std::span<const Matrix> evidence, std::span<const double> weights, const Hearing& hearing);

// The weight by which evidence best predicts the classes, from `lowest` to `highest`.
double best_weight(const Matrix& evidence, const Hearing& hearing, double lowest, double highest);

// A weight for each model. The best alone is heard first, unless some have a weight already in `seated`. Another is
// heard only if it adds something beyond chance, so that a few validation traces cannot let in a poor one.
std::vector<double> weigh(std::span<const Matrix> evidence, const Hearing& hearing, std::vector<double> seated = {});

}  // namespace sidelight::nn
