#include "sidelight/guard/scores.hpp"

#include <cmath>

#include "support/fixtures.hpp"

namespace sidelight::guard {
namespace {

// Whole numbers, so that many are tied.
std::vector<double> scores(std::size_t count, double mean, unsigned seed) {
  std::vector<double> values;
  for (const float value : test::normal_numbers(count, seed)) values.push_back(std::round(8 * (value + mean)));
  std::ranges::sort(values, std::greater());
  return values;
}

TEST(Roc, AgreesWithCountingPairsAndThresholds) {
  const std::vector<double> benign = scores(300, 0, 1);
  const std::vector<double> attacks = scores(70, 1.5, 2);
  const Roc roc(benign, attacks);
  double wins = 0;
  for (const double attack : attacks) {
    for (const double other : benign) wins += attack == other ? 0.5 : static_cast<double>(attack > other);
  }
  EXPECT_NEAR(roc.area(), wins / (300 * 70), 1e-12);
  for (const std::size_t allowed : {0, 3, 30, 299}) {
    const double caught = std::ranges::count_if(attacks, [&](double score) { return score > benign[allowed]; });
    EXPECT_DOUBLE_EQ(roc.detection_at(allowed / 300.0), caught / 70) << allowed;
  }
}

TEST(Roc, ADetectorThatSaysNothingCatchesNothing) {
  const std::vector<double> same(200, 1);
  const Roc roc(same, same);
  EXPECT_EQ(roc.area(), 0.5);
  EXPECT_EQ(roc.detection_at(0.01), 0);
}

}  // namespace
}  // namespace sidelight::guard
