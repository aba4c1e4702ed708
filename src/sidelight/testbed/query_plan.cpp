#include "sidelight/testbed/query_plan.hpp"

#include <cmath>

#include "sidelight/core/parallel.hpp"

namespace sidelight::testbed {

QueryPlan::QueryPlan(const Gallery& gallery, const QueryMix& mix)
    : rounds_{make_round(gallery, mix.disturbed, false), make_round(gallery, mix.disturbed, true)} {
  // A set that is to be split has at least one round of each kind.
  const std::size_t fewest = mix.test_share > 0 && mix.test_share < 1 ? 1 : 0;
  const std::size_t rounds = std::max(divide_up(mix.count, round_queries), 2 * fewest);
  const auto tests = std::clamp<std::size_t>(std::lround(rounds * mix.test_share), fewest, rounds - fewest);
  add_parts(false, rounds - tests);
  add_parts(true, tests);
}

void QueryPlan::add_parts(bool for_test, std::size_t rounds) {
  constexpr std::size_t rounds_in_part = 10;
  for (std::size_t first = 0; first < rounds; first += rounds_in_part) {
    parts_.push_back({for_test, first, std::min(rounds_in_part, rounds - first), rows_});
    rows_ += parts_.back().rounds * round(for_test).size();
  }
}

}  // namespace sidelight::testbed
