#include "sidelight/leakage/key_rank.hpp"

#include <cmath>

#include "support/fixtures.hpp"

namespace sidelight {
namespace {

// Candidate 0 is the true one. A step makes ties.
std::vector<KeyTotals> random_margins(std::size_t bytes, double lead, unsigned seed, double step = 0) {
  const std::vector<float> noise = test::normal_numbers(bytes * key_candidates, seed);
  std::vector<KeyTotals> margins(bytes);
  for (std::size_t i = 0; i < noise.size(); ++i) {
    const double margin = i % key_candidates == 0 ? 0 : noise[i] - lead;
    margins[i / key_candidates][i % key_candidates] = step > 0 ? step * std::round(margin / step) : margin;
  }
  return margins;
}

// The first and last place that the true key shares, by trying every key of three bytes.
std::pair<double, double> enumerate(const std::vector<KeyTotals>& margins) {
  std::size_t better = 0;
  std::size_t level = 0;
  for (const double first : margins[0]) {
    for (const double second : margins[1]) {
      better += std::ranges::count_if(margins[2], [&](double third) { return first + second + third > 0; });
      level += std::ranges::count_if(margins[2], [&](double third) { return first + second + third == 0; });
    }
  }
  return {std::log2(better + 1), std::log2(better + level)};
}

TEST(KeyRank, BoundsHoldTheEnumeratedRankAndAreTight) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    const double step = seed % 3 == 2 ? 0.25 : 0;
    const std::vector<KeyTotals> margins = random_margins(3, 0.4 * seed - 1, seed, step);
    const auto [first, last] = enumerate(margins);
    const RankBounds bounds = key_rank(margins);
    EXPECT_LE(bounds.low, first + 1e-9) << seed;
    EXPECT_GE(bounds.high, last - 1e-9) << seed;
    EXPECT_LT(bounds.high - bounds.low, last - first + 0.1) << seed;
  }
}

TEST(KeyRank, SixteenBytesAreBoundedWithinABit) {
  const RankBounds bounds = key_rank(random_margins(16, 1.5, 1));
  EXPECT_GT(bounds.low, 60);
  EXPECT_LT(bounds.high - bounds.low, 1);
}

TEST(KeyRank, NoOpinionBoundsNothingAndACertainOneEverything) {
  const RankBounds unknown = key_rank(std::vector<KeyTotals>(16));
  EXPECT_EQ(std::pair(unknown.low, unknown.high), std::pair(0.0, 128.0));
  EXPECT_EQ(key_rank(random_margins(16, 10, 1)).high, 0);
}

}  // namespace
}  // namespace sidelight
