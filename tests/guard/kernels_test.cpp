#include "sidelight/guard/views/kernels.hpp"

#include "sidelight/core/random.hpp"
#include "support/fixtures.hpp"

namespace sidelight::guard {
namespace {

TEST(ViewKernels, MomentsAndOctavesAreThoseOfPlainLoops) {
  for (const std::size_t count : {4, 16, 128}) {
    std::vector<float> values = test::normal_numbers(count, 1);
    std::vector<double> exact(values.begin(), values.end());
    const auto odd = std::span(exact).first(count - 1);
    const auto moment = [&](double about, int power) {
      return std::accumulate(odd.begin(), odd.end(), 0.0,
                             [&](double sum, double value) { return sum + std::pow(value - about, power); }) /
             odd.size();
    };
    const auto [mean, variance, third] = central_moments(std::span(values).first(odd.size()));
    EXPECT_NEAR(mean, moment(0, 1), 1e-5);
    EXPECT_NEAR(variance, moment(mean, 2), 1e-5);
    EXPECT_NEAR(third, moment(mean, 3), 1e-5);

    std::array<float, 7> powers{};
    octave_powers(values, powers.data());
    for (std::size_t pairs = count / 2, octave = 0; pairs > 0; pairs /= 2, ++octave) {
      double power = 0;
      for (std::size_t i = 0; i < pairs; ++i) {
        power += std::pow(exact[2 * i] - exact[2 * i + 1], 2) / pairs;
        exact[i] = (exact[2 * i] + exact[2 * i + 1]) / 2;
      }
      EXPECT_NEAR(powers.at(octave), power, 1e-5);
    }
  }
}

TEST(ViewKernels, WeighingAndCountingAreThoseOfPlainLoops) {
  const std::vector<float> values = test::normal_numbers(53, 1);
  std::vector<float> sums(11);
  std::vector<std::int8_t> rows(sums.size() * values.size());
  std::ranges::generate(rows, Random(2, Stream::weights));
  weigh_by_rows(values, rows, sums);
  for (std::size_t i = 0; i < sums.size(); ++i)
    EXPECT_NEAR(sums[i], std::inner_product(values.begin(), values.end(), &rows[i * values.size()], 0.0), 1e-3);

  std::array<float, thresholds_at_once> counts{};
  count_above(values, values.data(), counts.data());
  for (std::size_t i = 0; i < counts.size(); ++i)
    EXPECT_EQ(counts.at(i), std::ranges::count_if(values, [&](float value) { return value > values[i]; }));
}

}  // namespace
}  // namespace sidelight::guard
