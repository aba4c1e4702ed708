#include "sidelight/numeric/moments.hpp"

#include <algorithm>
#include <numeric>

#include "sidelight/core/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/numeric/moments.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {
namespace {

// A plain loop, which the compiler vectorises for each instruction set.
template <typename T>
void add_row(const T* HWY_RESTRICT row, std::size_t columns, const double* HWY_RESTRICT origin,
             double* HWY_RESTRICT sums, double* HWY_RESTRICT squares) {
  for (std::size_t i = 0; i < columns; ++i) {
    const double deviation = as_double(row[i]) - origin[i];
    sums[i] += deviation;
    squares[i] += deviation * deviation;
  }
}

void add_rows(const Rows& rows, std::size_t columns, const double* origin, double* sums, double* squares) {
  rows.visit([&](auto numbers) HWY_ATTR {
    for (std::size_t row = 0; row < rows.count; ++row) {
      add_row(&numbers[row * rows.width], columns, origin, sums, squares);
    }
  });
}

}  // namespace
}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight {

HWY_EXPORT(add_rows);

void ColumnMoments::add(const Rows& rows, int threads) {
  if (rows.count == 0) return;
  if (count_ == 0) {
    rows.visit([&](auto numbers) {
      for (const auto number : numbers.first(rows.width)) origin_.push_back(as_double(number));
    });
    sums_.resize(rows.width);
    squares_.resize(rows.width);
  }
  parallel_shares(threads, rows.width, [&](Share columns) {
    // Private copies, since neighbouring threads would otherwise fight over a cache line on every row.
    const auto own = [&](const std::vector<double>& all) {
      return std::vector<double>(&all[columns.first], &all[columns.first] + columns.size());
    };
    std::vector<double> sums = own(sums_);
    std::vector<double> squares = own(squares_);
    Rows from_first = rows;
    from_first.data += columns.first * size_of(rows.type);
    HWY_DYNAMIC_DISPATCH(add_rows)(from_first, columns.size(), &origin_[columns.first], sums.data(), squares.data());
    std::ranges::copy(sums, &sums_[columns.first]);
    std::ranges::copy(squares, &squares_[columns.first]);
  });
  count_ += rows.count;
}

double ColumnMoments::mean(std::size_t column) const { return origin_[column] + sums_[column] / count_; }

double ColumnMoments::variance(std::size_t column) const {
  const double offset = sums_[column] / count_;
  return std::max(squares_[column] / count_ - offset * offset, 0.0);
}

SampleMoments sample_moments(std::span<const double> values) {
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, values.size() > 1 ? squares / (values.size() - 1) : 0};
}

}  // namespace sidelight
#endif
