#include "sidelight/testbed/evasion.hpp"

#include "support/fixtures.hpp"

namespace sidelight::testbed {
namespace {

constexpr std::array<std::uint8_t, 6> start{0, 100, 100, 255, 100, 3};

// It falls as the first half of the pixels rise and the others fall, and has an offset that must not matter.
double tilt(Image image) { return 5000.0 - image[0] - image[1] - image[2] + image[3] + image[4] + image[5]; }

Pixels after_iterations(const std::function<bool(Image)>& keeps_effect) {
  Evasion evasion(start, {.budget = 8.0 / 255, .sigma = 4.0 / 255, .step = 2.0 / 255}, {0, Stream::evasion});
  for (int iteration = 0; iteration < 10; ++iteration) evasion.advance(tilt, keeps_effect);
  return evasion.input();
}

TEST(Evasion, FindsTheBestCornerOfItsBudget) {
  EXPECT_EQ(after_iterations([](Image) { return true; }), (Pixels{8, 108, 108, 247, 92, 0}));
}

TEST(Evasion, TakesNoStepThatCostsTheEffect) {
  EXPECT_EQ(after_iterations([](Image image) { return image[1] <= 104; })[1], 104);
}

}  // namespace
}  // namespace sidelight::testbed
