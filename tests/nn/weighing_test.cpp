#include "sidelight/nn/weighing.hpp"

#include "support/fixtures.hpp"

namespace sidelight::nn {
namespace {

// With classes at ±1 in unit noise, the log of the likelihood ratio is 2x.
Matrix witness(const Hearing& hearing, double signal, double boast, unsigned seed) {
  const std::vector<float> noise = test::normal_numbers(hearing.classes.size(), seed);
  Matrix evidence = Matrix::Zero(noise.size(), 2);
  for (std::size_t i = 0; i < noise.size(); ++i)
    evidence(i, 1) = boast * 2 * (noise[i] + signal * (2.0 * hearing.classes[i] - 1));
  return evidence;
}

TEST(Weighing, UndoesBoastsAndIgnoresNoise) {
  const Hearing hearing{test::random_bytes(5000, 1, 2), {0, 0}, true};
  const std::vector<double> weights =
      weigh(std::vector{witness(hearing, 0, 1, 2), witness(hearing, 1, 4, 3), witness(hearing, 1, 1, 4)}, hearing);
  EXPECT_EQ(weights[0], 0);
  EXPECT_NEAR(weights[1], 0.25, 0.03);
  EXPECT_NEAR(weights[2], 1, 0.12);
}

TEST(Weighing, NoiseDoesNotJoinAModelThatOnlyNeedsCalibrating) {
  const Hearing hearing{test::random_bytes(5000, 1, 2), {0, 0}, false};
  EXPECT_EQ(weigh(std::vector{witness(hearing, 1, 4, 3), witness(hearing, 0, 1, 2)}, hearing, {1}),
            (std::vector{1.0, 0.0}));
}

}  // namespace
}  // namespace sidelight::nn
