#include <cmath>
#include <set>

#include "sidelight/testbed/accelerator.hpp"
#include "sidelight/testbed/adversarial.hpp"
#include "sidelight/testbed/architecture.hpp"
#include "sidelight/testbed/disturbances.hpp"
#include "sidelight/testbed/drawing.hpp"
#include "sidelight/testbed/substitute.hpp"
#include "support/fixtures.hpp"

namespace sidelight::testbed {
namespace {

// For two classes and a linear victim, each attack has a closed form.
class LinearVictim : public testing::Test {
 protected:
  static constexpr std::size_t pixels = 144;
  static constexpr double lead = 20;

  LinearVictim() : normal(test::normal_numbers(pixels, 1)), victim{{{}, images.shape, 2}, std::vector<float>(pixels)} {
    images.add(Pixels(pixels, 128), 0);
    victim.parameters.insert(victim.parameters.end(), normal.begin(), normal.end());
    const float at_grey = std::reduce(normal.begin(), normal.end()) * 128 / 255;
    victim.parameters.insert(victim.parameters.end(), {static_cast<float>(at_grey + lead), 0});
  }

  double length() const { return std::sqrt(std::inner_product(normal.begin(), normal.end(), normal.begin(), 0.0)); }

  void expect_along_normal(const Pixels& attacked, double distance, double levels) const {
    for (std::size_t i = 0; i < pixels; ++i)
      EXPECT_NEAR(attacked[i], 128 + 255 * distance * normal[i] / length(), levels) << i;
  }

  Images images{"grey", {12, 1, 12}};
  std::vector<float> normal;
  Classifier victim;
};

TEST_F(LinearVictim, FgsmFollowsTheSign) {
  const Pixels attacked = fgsm(victim, images);
  for (std::size_t i = 0; i < pixels; ++i) EXPECT_NEAR(attacked[i], normal[i] > 0 ? 255 : 0, 1);
}

TEST_F(LinearVictim, PgdEndsOnItsBall) { expect_along_normal(pgd(victim, images), 0.5, 0.51); }
TEST_F(LinearVictim, DeepFoolJustPassesItsMargin) {
  expect_along_normal(deepfool(victim, images), 1.02 * (lead + 1) / length(), 0.6);
}
TEST_F(LinearVictim, CarliniWagnerFindsTheShortestWayToItsMargin) {
  expect_along_normal(carlini_wagner(victim, images), (lead + 1) / length(), 8);
}

TEST(MatchedNoise, KeepsTheCountOfNonZeroPixelsAndTheNorm) {
  const Images digits = draw_digits(1);
  Random random(0, Stream::query);
  const Pixels attacked = jitter(digits.pixels, random);
  const Pixels noisy = matched_noise(digits.pixels, attacked, random);
  const auto distance = [&](const Pixels& image) {
    return std::transform_reduce(image.begin(), image.end(), digits.pixels.begin(), 0.0, std::plus(),
                                 [](int a, int b) { return (a - b) * (a - b); });
  };
  EXPECT_NE(noisy, attacked);
  EXPECT_EQ(std::ranges::count(noisy, 0), std::ranges::count(attacked, 0));
  EXPECT_NEAR(distance(noisy), distance(attacked), 0.05 * distance(attacked));
}

TEST(Thief, SubstituteLearnsTheVictimsAnswers) {
  const Images digits = draw_digits(2300);
  const Victim victim =
      make_victim(digits.slice(0, 2000),
                  {.network = nn::parse_network("dense(40) relu"), .poisoned = false, .epochs = 4}, 0, 0, {});
  const Thief thief(victim, digits.slice(2000, 100), 0, {});
  const Images fresh = digits.slice(2100, 200);
  WhiteBox box(thief.substitute(), fresh.count());
  const std::span<const float> logits = box.logits(to_shades(fresh.pixels));
  std::size_t agreed = 0;
  for (std::size_t i = 0; i < fresh.count(); ++i) {
    const auto own = logits.subspan(10 * i, 10);
    agreed += std::ranges::max_element(own) - own.begin() == classify(victim.deployed, fresh.image(i)) ? 1 : 0;
  }
  EXPECT_GT(agreed, 140);
}

TEST(Architecture, HasEveryDepthAndFitsItsCapture) {
  std::set<std::size_t> depths;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed, Stream::architecture);
    const nn::Network network = draw_architecture({28, 1, 28}, 10, 120'000, random);
    EXPECT_LE(inference_clocks({network, nn::Shape{28, 1, 28}, 10}), 120'000);
    depths.insert(network.layers.size() + 2);
  }
  EXPECT_EQ(depths.size(), 17);
  EXPECT_EQ(*depths.rbegin(), 18);
}

}  // namespace
}  // namespace sidelight::testbed
