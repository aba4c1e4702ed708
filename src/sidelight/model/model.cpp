#include "sidelight/model/model.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "sidelight/core/text.hpp"

namespace sidelight {

std::string LeftOut::describe() const {
  std::vector<std::string> reasons;
  if (flat > 0) reasons.push_back(with_commas(flat) + " flat from end to end");
  if (wild > 0) reasons.push_back(with_commas(wild) + " with a sample far outside the others' range");
  if (!reasons.empty()) reasons.back() += fmt::format(", starting at number {}", first_faulty);
  if (fixed_text > 0) reasons.push_back(with_commas(fixed_text) + " with one fixed text");
  return fmt::format("{}", fmt::join(reasons, ", and "));
}

bool Predictor::learns_text() const {
  return !candidates.empty() && std::ranges::count(candidates, Fate::kept, &Trial::fate) == 0;
}

Predictor foreign_predictor(const Target& target, bool balanced) {
  // So many that smoothing changes no probability above one in a billion.
  constexpr double imagined_traces = 1e9;
  std::vector<double> counts = target.natural_prior();
  for (double& count : counts) count = imagined_traces * (balanced ? 1.0 / target.classes() : count);
  return {target, {}, EffectivePrior(counts), {}};
}

void keep_bytes(Model& model, std::span<const std::size_t> bytes, const std::string& name) {
  if (std::exchange(model.provenance.any_byte, false)) {
    if (bytes.size() != 1) throw Error(name, "was imported without its key byte; name that one with --byte");
    model.predictors.front().target.byte = bytes.front();
  }
  if (bytes.empty()) return;
  const auto byte_of = [](const Predictor& predictor) { return predictor.target.byte; };
  for (const std::size_t byte : bytes) {
    if (std::ranges::count(model.predictors, byte, byte_of) > 0) continue;
    throw Error(name, fmt::format("has nothing for key byte {}; profile that byte, or leave out --byte", byte));
  }
  std::erase_if(model.predictors,
                [&](const Predictor& predictor) { return std::ranges::count(bytes, byte_of(predictor)) == 0; });
}

}  // namespace sidelight
