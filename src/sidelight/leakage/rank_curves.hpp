#pragma once

#include <optional>
#include <vector>

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/leakage/rank_draws.hpp"
#include "sidelight/numeric/intervals.hpp"

namespace sidelight {

// The smallest count from which a success rate stays at or above 90%, with its 95% interval. Each is absent if that
// does not happen within the curve.
struct TracesTo90 {
  std::optional<std::size_t> value;
  std::optional<std::size_t> low;
  std::optional<std::size_t> high;
};

// How an attack fares against the number of traces, in parallel arrays.
struct RankCurve {
  // Every count up to 1,000, then every count with three significant digits.
  std::vector<std::size_t> traces;
  std::vector<Estimate> success_rate;
  // The mean rank. A curve of several bytes together has none.
  std::vector<Estimate> guessing_entropy;

  TracesTo90 traces_to_90() const;
};

// Makes the curves of one attack set. All of them use the same draws, so bytes and methods compare in pairs.
class CurveMaker {
 public:
  CurveMaker(std::size_t attack_traces, std::size_t most_traces, const Draws& draws, const Runtime& runtime);

  // With `part_of_whole`, the byte counts towards whole().
  RankCurve curve(const KeyScores& scores, std::uint8_t key, bool part_of_whole = false);

  // How often all those bytes are first in the same draw.
  RankCurve whole() const;

 private:
  // A stretch of the curve with one step size. Its draws take random blocks of that many traces, summed beforehand, so
  // each factor of ten in the count costs the same time.
  struct Stretch {
    std::size_t block;
    std::size_t blocks;
    std::size_t steps;
    std::vector<float> all_succeed;

    // Earlier steps belong to the stretch before.
    std::size_t first_step() const { return block == 1 ? 0 : 100; }
  };

  Draws draws_;
  const Runtime& runtime_;
  std::vector<std::uint32_t> order_;
  std::vector<Stretch> stretches_;
};

}  // namespace sidelight
