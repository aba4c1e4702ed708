#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace sidelight::guard {

// [trace][class]
using Evidence = std::vector<std::vector<double>>;

// Traces that no judge learned from.
struct Hearing {
  std::vector<std::uint8_t> classes;
  std::vector<double> starting_odds;
  // Whether each class counts the same, however many traces it has.
  bool balanced;
};

// The log-odds of each class for one trace.
std::vector<double> add_up(std::span<const Evidence> judges, std::span<const double> weights, std::size_t trace,
                           const Hearing& hearing);

// The weight by which evidence best predicts the classes, from `lowest` to `highest`.
double best_weight(const Evidence& evidence, const Hearing& hearing, double lowest, double highest);

// A weight for each judge. The best alone is heard first, and another only if it adds something beyond chance, so that
// a few validation traces cannot let in a poor one.
std::vector<double> weigh_judges(std::span<const Evidence> judges, const Hearing& hearing);

}  // namespace sidelight::guard
