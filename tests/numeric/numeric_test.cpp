#include "sidelight/numeric/intervals.hpp"
#include "sidelight/numeric/moments.hpp"
#include "support/fixtures.hpp"

namespace sidelight::test {
namespace {

TEST(ColumnMoments, ALargeOffsetCancelsNothing) {
  std::vector<double> numbers;
  for (int row = 0; row < 100'000; ++row) numbers.insert(numbers.end(), {1e12 + row % 2, 7});
  ColumnMoments moments;
  moments.add(rows_of(numbers, 2));
  EXPECT_EQ(moments.mean(0), 1e12 + 0.5);
  EXPECT_EQ(moments.variance(0), 0.25);
  EXPECT_EQ(moments.variance(1), 0);
}

TEST(ColumnMoments, ChunksAndThreadsChangeNoBit) {
  const std::vector<float> numbers = normal_numbers(37'000, 1);
  const Rows rows = rows_of(numbers, 37);
  ColumnMoments whole;
  ColumnMoments chunked;
  whole.add(rows);
  chunked.add(rows.slice(0, 333), 3);
  chunked.add(rows.slice(333, 667), 2);
  for (std::size_t column = 0; column < 37; ++column) {
    EXPECT_EQ(whole.mean(column), chunked.mean(column));
    EXPECT_EQ(whole.variance(column), chunked.variance(column));
  }
}

TEST(Intervals, WilsonMatchesNewcombesExample) {
  const Estimate interval = wilson_interval(81.0 / 263, 263);
  EXPECT_NEAR(interval.low, 0.2553, 5e-5);
  EXPECT_NEAR(interval.high, 0.3662, 5e-5);
}

TEST(Intervals, StudentMatchesItsTable) {
  EXPECT_NEAR(student_tail(2.228, 10), 0.025, 1e-5);
  const Estimate mean = mean_interval(std::vector<double>{1, 2, 3, 4, 5});
  EXPECT_EQ(mean.value, 3);
  EXPECT_NEAR(mean.high - mean.value, 2.776 * std::sqrt(0.5), 1e-3);
}

}  // namespace
}  // namespace sidelight::test
