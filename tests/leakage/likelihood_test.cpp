#include "sidelight/leakage/evidence.hpp"
#include "support/ideal_attack.hpp"

namespace sidelight::test {
namespace {

TEST(KeyScores, AreEquations22And5) {
  const IdealAttack attack(50, 0.5, 0.5, 1);
  const KeyTotals by_key = attack.scores(Likelihood::key).totals();
  const KeyTotals by_label = attack.scores(Likelihood::label).totals();
  constexpr std::array binomial{1, 8, 28, 56, 70, 56, 28, 8, 1};
  for (unsigned key = 0; key < 256; ++key) {
    double equation_5 = 0;
    double equation_22 = 0;
    for (std::size_t j = 0; j < 50; ++j) {
      const int label = std::popcount(aes::sbox[attack.texts.bytes[j] ^ key]);
      equation_5 += attack.log_probabilities[9 * j + label];
      equation_22 += attack.log_probabilities[9 * j + label] - std::log(binomial[label]);
    }
    EXPECT_NEAR(by_label[key], equation_5, 1e-4);
    EXPECT_NEAR(by_key[key], equation_22 + 50 * std::log(256), 1e-3);
  }
}

TEST(KeyScores, TiesAreSharedFairly) {
  const KeyTotals equal{};
  EXPECT_EQ(rank_of(0, equal), 128.5);
  EXPECT_EQ(rank_of(255, equal), 128.5);
  EXPECT_EQ(best_guess(equal).probability, 1.0 / 256);
  EXPECT_EQ(key_lead(0, equal), 0);
}

TEST(EffectivePrior, AClassThatWasNeverSeenCannotSinkAKey) {
  const EffectivePrior prior({0, 60, 40});
  std::vector<float> sure_of_class_1{-1e30F, 0, -200};
  prior.smooth(sure_of_class_1);
  EXPECT_NEAR(sure_of_class_1[0], std::log(prior.share(0)), 1e-6);
  EXPECT_NEAR(sure_of_class_1[2], std::log(prior.share(2) / 41), 1e-6);
  EXPECT_NEAR(std::exp(sure_of_class_1[0]) + std::exp(sure_of_class_1[1]) + std::exp(sure_of_class_1[2]), 1, 1e-6);
}

TEST(EffectivePrior, AnImpossibleClassGetsTheFloorAndAnOverflowStaysVisible) {
  const EffectivePrior prior({0, 60, 40});
  std::vector<float> wild{-INFINITY, NAN, std::log(0.25F)};
  prior.smooth(wild);
  EXPECT_NEAR(wild[0], std::log(1.0 / 103), 1e-6);
  EXPECT_TRUE(std::isnan(wild[1]));
  EXPECT_NEAR(wild[2], std::log(26.0 / 103), 1e-6);
}

TEST(Evidence, PerceivedInformationOfAnExactModelIsTheChannels) {
  const IdealAttack attack(100'000, 0.2, 0.2, 1);
  const Estimate bits = perceived_information(attack.scores(), attack.labels);
  // A weak binomial signal carries what a normal one of the same variance, 2, would.
  const double expected = std::log2(1 + 2 * 0.2 * 0.2) / 2;
  EXPECT_LT(bits.low, expected);
  EXPECT_GT(bits.high, expected);
  EXPECT_LT(bits.high - bits.low, 0.006);
}

TEST(Evidence, AnOverconfidentModelHasNegativeInformationAndStillShowsTheLeak) {
  const IdealAttack attack(3000, 0.1, 0.3, 1);
  const double lead = key_lead(IdealAttack::key, attack.scores().totals());
  EXPECT_LT(perceived_information(attack.scores(), attack.labels).high, 0);
  EXPECT_LT(lead_p_value({&lead, 1}), 1e-4);
  EXPECT_GT(contrast(attack.scores(), attack.labels), 4);
}

TEST(Evidence, TheLeadKeepsItsFalseAlarmRateOnNoise) {
  for (const std::size_t traces : {20, 300}) {
    double at_5_percent = 0;
    double at_a_32nd_of_it = 0;
    constexpr int sets = 200;
    for (unsigned seed = 0; seed < sets; ++seed) {
      const KeyTotals totals = IdealAttack(traces, 0, 0.5, seed).scores().totals();
      // On noise any key may stand for the true one.
      for (unsigned key = 0; key < 256; ++key) {
        const double lead = key_lead(key, totals);
        const double p = lead_p_value({&lead, 1});
        at_5_percent += p <= 0.05 ? 1.0 / (sets * 256) : 0;
        at_a_32nd_of_it += p <= 0.05 / 32 ? 1.0 / (sets * 256) : 0;
      }
    }
    EXPECT_GT(at_5_percent, 0.025);
    EXPECT_LT(at_5_percent, 0.052);
    EXPECT_LT(at_a_32nd_of_it, 0.05 / 32 * 1.2);
  }
}

TEST(Evidence, TheControlIsStudentsPredictionTest) {
  // The wrong keys have mean 5 and variance 20/3; 3.182 is the 97.5% point for 3 degrees of freedom.
  const Control control{5 + 3.182 * std::sqrt(20.0 / 3 * 1.25), {2, 4, 6, 8}};
  EXPECT_NEAR(control_p_value({&control, 1}), 0.025, 1e-4);
}

TEST(Evidence, RivalsAreTheWrongKeysFarthestFromTheMean) {
  KeyTotals totals{};
  totals[7] = 100;
  totals[9] = -30;
  totals[200] = 20;
  EXPECT_EQ(closest_rivals(7, totals, 2), (std::vector<std::uint8_t>{9, 200}));
}

}  // namespace
}  // namespace sidelight::test
