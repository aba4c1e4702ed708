#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/leakage/statistics/correlators.hpp"

namespace sidelight {

// Pearson's correlation of each sample with each candidate's predictions (Brier, Clavier and Olivier, 2004), for one
// byte.
struct Correlations {
  // For each count of traces: every candidate's largest magnitude over the samples.
  std::vector<KeyTotals> peaks;
  // With all the traces, at each sample: the candidate with the largest magnitude, its correlation, and the next
  // magnitude.
  std::vector<std::uint8_t> leader;
  std::vector<float> leading;
  std::vector<float> following;

  // Adds the samples that come next.
  void append(const Correlations& later);
};

// `counts` must rise to the number of traces.
std::vector<Correlations> correlate(const TraceSet& traces, const Guesses& guesses, std::span<const std::size_t> counts,
                                    const Runtime& runtime);

}  // namespace sidelight
