#pragma once

#include "sidelight/leakage/statistics/cpa.hpp"
#include "sidelight/workflow/classical/examined_set.hpp"
#include "sidelight/workflow/key_guess.hpp"

namespace sidelight {

struct CpaOptions {
  // At 2, the samples are the centred products of all pairs.
  std::size_t order = 1;
  // The counts of traces at which the ranks are taken.
  std::size_t points = 16;
};

struct CpaResult {
  struct Byte {
    std::size_t index;
    Correlations correlations;
    std::uint8_t guess = 0;
    // The guess's peak, and the next candidate's magnitude.
    std::size_t sample = 0;
    double correlation = 0;
    double runner_up = 0;
    // Whether noise alone would reach that peak less than one time in a hundred, in any byte.
    bool significant = false;
    // The true key's byte or offset, if it is known.
    std::optional<std::uint8_t> key{};
    // At each count: of the true key or, without it, of the guess.
    std::vector<double> ranks{};
    // The first count from which that rank stays 1.
    std::optional<std::size_t> traces_to_first{};
  };

  SetRecord set;
  std::string leakage;
  std::size_t order;
  bool key_varies;
  std::vector<std::size_t> counts;
  std::vector<Byte> bytes{};
  SpelledKey guess{};
};

// An open aim is at the first round or, unless that gives a clear key, at the last if its key is clearer. The true key
// plays no part in that choice.
CpaResult correlation_attack(const TraceInput& input, TestOptions options, const CpaOptions& own,
                             const Runtime& runtime);

}  // namespace sidelight
