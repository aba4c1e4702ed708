#include "sidelight/guard/monitor/incidents.hpp"

#include "sidelight/core/random.hpp"
#include "support/fixtures.hpp"

namespace sidelight::guard {
namespace {

// Its log-odds for the one attack are the surprise itself.
Detector plain_detector() {
  return {.classes = {{"benign", "attack"}, 0, {0, 1}}, .strangers = {.tails = {{}, {}, {}}}};
}

// The queries until the first incident, or `most` if there is none.
template <typename Surprise>
std::uint64_t wait_for_incident(Incidents incidents, std::uint64_t most, Surprise surprise) {
  std::uint64_t query = 1;
  while (query < most && !incidents.add(query, {.group_odds = {0, surprise(query)}}, {})) ++query;
  return query;
}

TEST(Incidents, AreNoMoreFrequentThanStatedAmongIndependentBenignQueries) {
  Random random(1, Stream::traffic);
  std::exponential_distribution<double> surprise;
  const Detector detector = plain_detector();
  const Incidents fresh(detector, 1e-3);
  double queries = 0;
  constexpr int runs = 50;
  for (int run = 0; run < runs; ++run)
    queries += wait_for_incident(fresh, 100'000, [&](std::uint64_t) { return surprise(random); });
  EXPECT_GT(queries / runs, 1000);
}

TEST(Incidents, TakeFourOddQueriesApartOrMoreThanFiftyInARow) {
  const Detector detector = plain_detector();
  const Incidents fresh(detector, 1e-5);
  EXPECT_EQ(wait_for_incident(fresh, 1000, [](std::uint64_t query) { return query % 10 == 0 ? 1e6 : 0.0; }), 40);
  const std::uint64_t in_a_row = wait_for_incident(fresh, 1000, [](std::uint64_t) { return 1e6; });
  EXPECT_GT(in_a_row, 50);
  EXPECT_LT(in_a_row, 100);
  EXPECT_LT(wait_for_incident(fresh, 1000, [](std::uint64_t query) { return query % 2 == 0 ? 1e6 : 0.0; }), 1000);
}

}  // namespace
}  // namespace sidelight::guard
