#include "sidelight/testbed/accelerator.hpp"

#include <bit>
#include <cmath>

#include "sidelight/nn/cpu/engine.hpp"
#include "sidelight/testbed/drawing.hpp"
#include "sidelight/testbed/quantisation.hpp"
#include "sidelight/testbed/schedule.hpp"
#include "support/fixtures.hpp"

namespace sidelight::testbed {
namespace {

using Kind = IntegerLayer::Kind;

struct Quantised {
  explicit Quantised(const char* text)
      : digits(draw_digits(20)),
        plan(nn::parse_network(text), digits.shape, 10),
        parameters(nn::initial_parameters(plan, std::vector<double>(10, 1), 1)) {
    const std::vector<float> noise = test::normal_numbers(parameters.size(), 2);
    for (std::size_t i = 0; i < noise.size(); ++i) parameters[i] += 0.02F * noise[i];
    network = quantise(plan, parameters, digits);
  }

  Images digits;
  nn::Plan plan;
  std::vector<float> parameters;
  IntegerNetwork network;
};

// One output by the definition, in no particular order.
int plain_output(const IntegerLayer& layer, const Activations& in, std::size_t y, std::size_t x, std::size_t kernel) {
  const auto input = [&](std::size_t row, std::size_t column, std::size_t channel) -> int {
    row -= layer.padding;
    column -= layer.padding;
    if (row >= layer.input.length || column >= layer.input.breadth) return 0;
    return int{in[(row * layer.input.breadth + column) * layer.input.channels + channel]};
  };
  const int lowest = layer.relu ? 0 : -128;
  int largest = lowest;
  double sum = 0;
  for (std::size_t row = 0; row < layer.window_rows; ++row) {
    for (std::size_t column = 0; column < layer.window_columns; ++column) {
      largest = layer.has_weights()
                    ? 0
                    : std::max(largest, input(y * layer.window_rows + row, x * layer.window_columns + column, kernel));
      const std::size_t at = (kernel * layer.taps() + row * layer.window_columns + column) * layer.input.channels;
      for (std::size_t c = 0; layer.has_weights() && c < layer.input.channels; ++c) {
        sum += input(y + row, x + column, c) * layer.weights[at + c];
      }
    }
  }
  if (!layer.has_weights()) return largest;
  return std::clamp<double>(std::round((sum - layer.offsets[kernel]) * layer.multiplier / std::exp2(layer.shift)),
                            lowest, 127);
}

class Networks : public testing::TestWithParam<const char*> {};

TEST_P(Networks, InferenceIsExact) {
  const Quantised q(GetParam());
  const std::vector<std::uint8_t> image = test::random_bytes(784, 3);
  Activations values(784);
  std::ranges::transform(image, values.begin(), [](int pixel) { return std::lround(pixel * 127.0 / 255); });
  for (const IntegerLayer& layer : q.network) {
    Activations next;
    for (std::size_t i = 0; i < layer.output.size(); ++i) {
      const std::size_t position = i / layer.output.channels;
      next.push_back(plain_output(layer, values, position / layer.output.breadth, position % layer.output.breadth,
                                  i % layer.output.channels));
    }
    values = next;
  }
  Activity activity;
  EXPECT_EQ(run_network(q.network, image, activity), values);
  EXPECT_EQ(activity.clocks(), count_clocks(q.network));
  run_network(q.network, Pixels(784), activity);
  EXPECT_EQ(activity.clocks(), count_clocks(q.network));
}

TEST_P(Networks, QuantisedLogitsFollowTheFloatOnes) {
  const Quantised q(GetParam());
  nn::cpu::Engine engine(q.plan, q.parameters, {});
  const std::span<const float> exact =
      engine.logits({rows_of(q.digits.pixels, 784), Standardisation::scaling(784, 1.0 / 255)});
  const auto [lowest, highest] = std::ranges::minmax(exact);
  Activity activity;
  for (std::size_t i = 0; i < q.digits.count(); ++i) {
    const Activations logits = run_network(q.network, q.digits.image(i), activity);
    for (std::size_t c = 0; c < 10; ++c)
      EXPECT_NEAR(logits[c], exact[i * 10 + c] * 127 / std::max(-lowest, highest), 8);
  }
}

INSTANTIATE_TEST_SUITE_P(Accelerator, Networks,
                         testing::Values("dense(21) relu", "conv2d(10,3) relu maxpool2d(3) conv2d(20,2) dense(30) relu",
                                         "maxpool2d(2) conv2d(9,4,2) maxpool2d(4) relu dropout(0.1)"));

TEST(Accelerator, RoundsHalvesAwayFromZeroAndSaturates) {
  const IntegerLayer layer{.kind = Kind::dense, .multiplier = 3, .shift = 1};
  EXPECT_EQ(layer.requantise(1), 2);
  EXPECT_EQ(layer.requantise(-1), -2);
  EXPECT_EQ(layer.requantise(1000), 127);
  EXPECT_EQ(layer.requantise(-1000), -128);
}

TEST(Accelerator, CutsStripesAsNvdlaDoes) {
  const auto stripes = [](std::size_t positions) {
    std::vector<std::size_t> lengths;
    each_stripe({Kind::convolution, {positions}, {positions}},
                [&](const Stripe& stripe) { lengths.push_back(stripe.positions); });
    return lengths;
  };
  EXPECT_EQ(stripes(16), (std::vector<std::size_t>{16}));
  EXPECT_EQ(stripes(32), (std::vector<std::size_t>{16, 16}));
  EXPECT_EQ(stripes(47), (std::vector<std::size_t>{16, 8, 8, 15}));
}

TEST(Accelerator, TakesAClockForEachTapOrForEachEightWeights) {
  // Two blocks of input and 288 words of weights; two groups, 64 positions, two blocks and 9 taps; the last drain.
  EXPECT_EQ(count_clocks({Kind::convolution, {10, 16, 10}, {8, 16, 8}, 3, 3}), 200 + 288 + 2 * 64 * 2 * 9 + 16 * 8);
  EXPECT_EQ(count_clocks({Kind::dense, {1, 400}, {1, 96}}), 50 + 400 * 96 / 8 + 8);
  EXPECT_EQ(count_clocks({Kind::pool, {9, 10, 9}, {4, 10, 4}, 2, 2}), 8 * 8 * 10);
}

TEST(MultiplierArray, CountsTheBitsThatChange) {
  std::array<std::int8_t, 64> weights{};
  weights[0] = 3;
  const std::array<Word, 4> activations{Word{5}, Word{0}, Word{5}, Word{-1}};
  std::array<Sums, 4> sums{};
  sums[2][0] = INT32_MAX - 1;
  std::array<std::uint16_t, 4> in_multipliers{};
  std::array<std::uint16_t, 4> in_accumulators{};
  MultiplierArray array;
  run_sweep(array, {weights.data(), 2, activations, sums.data(), in_multipliers.data(), in_accumulators.data()});
  // The weight 3 loads two bits; 5 loads two in each of two kernels; 15 has four. The zero masks the product and leaves
  // the operand, so the next 5 is free. Then 5 → −1 flips six bits, and 15 → −3 flips 13 of 16.
  EXPECT_EQ(in_multipliers, (std::array<std::uint16_t, 4>{2 + 4 + 4, 4, 4, 12 + 13}));
  EXPECT_EQ(sums[2][0], INT32_MAX);
  EXPECT_EQ(in_accumulators, (std::array<std::uint16_t, 4>{4 + 4, 4 + 4, 4 + 31, 16 + 2}));
}

}  // namespace
}  // namespace sidelight::testbed
