#include "sidelight/nn/cpu/kernels/product.hpp"

#include "support/fixtures.hpp"

namespace sidelight::nn::cpu {
namespace {

// Each side of every tile's size, on each width of vector.
constexpr std::array<std::size_t, 12> product_sizes{1, 2, 3, 5, 6, 7, 9, 11, 16, 17, 33, 137};

TEST(Product, BothFormsAreThePlainSum) {
  const std::vector<float> in = test::normal_numbers(20'000, 1);
  const std::vector<float> weights = test::normal_numbers(20'000, 2);
  const std::vector<float> bias = test::normal_numbers(137, 3);
  for (const std::size_t rows : product_sizes) {
    for (const std::size_t depth : {1, 7, 16, 41}) {
      for (const std::size_t units : product_sizes) {
        std::vector<float> dots(rows * units);
        multiply(DotProducts{rows, depth, units, in.data(), weights.data(), bias.data(), dots.data()});
        // With a spare column, which must stay as it is.
        std::vector<float> spaced(rows * (units + 1), 7);
        multiply(
            Product{rows, depth, units, {in.data(), depth}, weights.data(), spaced.data(), bias.data(), 0, units + 1});
        for (std::size_t row = 0; row < rows; ++row) {
          for (std::size_t unit = 0; unit < units; ++unit) {
            double along_rows = bias[unit];
            double along_columns = bias[unit];
            for (std::size_t i = 0; i < depth; ++i) {
              along_rows += in[row * depth + i] * weights[unit * depth + i];
              along_columns += in[row * depth + i] * weights[i * units + unit];
            }
            ASSERT_NEAR(dots[row * units + unit], along_rows, 1e-4) << rows << " " << depth << " " << units;
            ASSERT_NEAR(spaced[row * (units + 1) + unit], along_columns, 1e-4) << rows << " " << depth << " " << units;
          }
          ASSERT_EQ(spaced[row * (units + 1) + units], 7);
        }
      }
    }
  }
}

}  // namespace
}  // namespace sidelight::nn::cpu
