#include "sidelight/leakage/rank_curves.hpp"

#include "support/ideal_attack.hpp"

namespace sidelight::test {
namespace {

const Runtime& two_threads() {
  static const Runtime runtime{.threads = 2};
  return runtime;
}

TEST(DrawRanks, AUniformModelSucceedsOnceIn256) {
  const DrawnRanks drawn = draw_ranks(std::vector<float>(5120, -2.2F), 0, 20, {}, two_threads());
  EXPECT_EQ(drawn.success, std::vector<double>(20, 1.0 / 256));
  EXPECT_EQ(drawn.rank, std::vector<double>(20, 128.5));
}

TEST(DrawRanks, MatchEveryPairCountedByHand) {
  const std::vector<float> scores = normal_numbers(std::size_t{6} * 256, 1);
  const auto rank_with = [&](const std::vector<std::size_t>& rows) {
    KeyTotals totals{};
    for (const std::size_t row : rows) {
      std::ranges::transform(totals, std::span(scores).subspan(row * 256, 256), totals.begin(), std::plus{});
    }
    return rank_of(255, totals);
  };
  double mean_of_pairs = 0;
  for (std::size_t i = 0; i < 6; ++i) {
    for (std::size_t j = 0; j < i; ++j) mean_of_pairs += rank_with({i, j}) / 15;
  }
  const DrawnRanks drawn = draw_ranks(scores, 255, 6, {.count = 50'000}, two_threads());
  EXPECT_NEAR(drawn.rank[1], mean_of_pairs, 1);
  EXPECT_EQ(drawn.rank[5], rank_with({0, 1, 2, 3, 4, 5}));
}

TEST(DrawRanks, DoNotDependOnTheThreads) {
  const std::vector<float> scores = normal_numbers(std::size_t{90} * 256, 1);
  EXPECT_EQ(draw_ranks(scores, 3, 40, {}, {.threads = 1}).rank, draw_ranks(scores, 3, 40, {}, {.threads = 3}).rank);
}

TEST(RankCurve, TracesTo90IsWhereTheRateStays) {
  RankCurve curve{
      {1, 2, 3, 4, 5}, {{0.5, 0.4, 0.6}, {0.95, 0.8, 1}, {0.89, 0.8, 0.95}, {0.9, 0.85, 1}, {1, 0.89, 1}}, {}};
  EXPECT_EQ(curve.traces_to_90().value, 4);
  EXPECT_EQ(curve.traces_to_90().low, 2);
  EXPECT_EQ(curve.traces_to_90().high, std::nullopt);
}

TEST(CurveMaker, CountsHaveThreeDigitsAndTheCurveHasNoStep) {
  const IdealAttack attack(12'345, 0.06, 0.06, 1);
  const RankCurve curve = CurveMaker(12'345, 1'000'000, {}, two_threads()).curve(attack.scores(), IdealAttack::key);
  ASSERT_EQ(curve.traces.size(), 1000 + 900 + 23);
  EXPECT_EQ(curve.traces[999], 1000);
  EXPECT_EQ(curve.traces[1000], 1010);
  EXPECT_EQ(curve.traces.back(), 12'300);
  EXPECT_NEAR(curve.success_rate[999].value, 0.5, 0.3);
  EXPECT_NEAR(curve.success_rate[999].value, curve.success_rate[1000].value, 0.06);
}

TEST(CurveMaker, TheWholeKeyNeedsEveryByteInTheSameDraw) {
  const IdealAttack first(5000, 0.4, 0.4, 1);
  const IdealAttack second(5000, 0.4, 0.4, 2);
  CurveMaker maker(5000, 30, {.count = 4000}, two_threads());
  const double one = maker.curve(first.scores(), IdealAttack::key, true).success_rate.back().value;
  EXPECT_EQ(maker.whole().success_rate.back().value, one);
  const double other = maker.curve(second.scores(), IdealAttack::key, true).success_rate.back().value;
  EXPECT_NEAR(maker.whole().success_rate.back().value, one * other, 0.02);
}

struct Regime {
  std::size_t attack_traces;
  double gain;
  double believed_gain;
  Likelihood likelihood = Likelihood::key;
};

class Coverage : public testing::TestWithParam<Regime> {};

// The truth comes from a set so large that its draws hardly overlap.
TEST_P(Coverage, IntervalsHoldTheTruthOnIndependentSets) {
  const Regime regime = GetParam();
  const std::size_t length = std::min<std::size_t>(regime.attack_traces, 200);
  const auto curve_of = [&](std::size_t traces, std::size_t draws, unsigned seed) {
    const IdealAttack attack(traces, regime.gain, regime.believed_gain, seed);
    return CurveMaker(traces, length, {draws, seed}, two_threads())
        .curve(attack.scores(regime.likelihood), IdealAttack::key);
  };
  const RankCurve truth = curve_of(60'000, 10'000, 0);
  constexpr int sets = 100;
  std::vector<int> success_held(length);
  std::vector<int> rank_held(length);
  const auto holds = [](const Estimate& interval, const Estimate& real) {
    return static_cast<int>(interval.low <= real.value && real.value <= interval.high);
  };
  for (unsigned seed = 1; seed <= sets; ++seed) {
    const RankCurve curve = curve_of(regime.attack_traces, 500, seed);
    for (std::size_t i = 0; i < length; ++i) {
      success_held[i] += holds(curve.success_rate[i], truth.success_rate[i]);
      rank_held[i] += holds(curve.guessing_entropy[i], truth.guessing_entropy[i]);
    }
  }
  // A true 95% falls below 87 of 100 at about one point in 2,000.
  for (const std::vector<int>& held : {success_held, rank_held}) {
    EXPECT_GE(std::ranges::min(held), 87);
    EXPECT_GE(std::accumulate(held.begin(), held.end(), 0.0) / length / sets, 0.94);
  }
}

INSTANTIATE_TEST_SUITE_P(Regimes, Coverage,
                         testing::Values(Regime{200, 0.2, 0.2}, Regime{2000, 0.25, 0.25}, Regime{250, 0.5, 0.5},
                                         Regime{40, 2, 2}, Regime{150, 0, 0.3}, Regime{400, 0.3, 0.6},
                                         Regime{400, 0.4, 0.4, Likelihood::label}));

}  // namespace
}  // namespace sidelight::test
