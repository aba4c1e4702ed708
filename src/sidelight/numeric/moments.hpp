#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sidelight/numeric/number_type.hpp"

namespace sidelight {

// The mean and variance of each column, gathered in one pass. Sums are taken about the first row, so that a large
// offset cancels nothing, and in row order, so that chunks and threads do not change a bit of the result.
class ColumnMoments {
 public:
  void add(const Rows& rows, int threads = 1);

  std::size_t count() const { return count_; }
  double mean(std::size_t column) const;
  // Divides by the count, not by one less.
  double variance(std::size_t column) const;

 private:
  std::size_t count_ = 0;
  std::vector<double> origin_;
  std::vector<double> sums_;
  std::vector<double> squares_;
};

struct SampleMoments {
  double mean = 0;
  // Divides by one less than the count; zero for a single value.
  double variance = 0;
};

SampleMoments sample_moments(std::span<const double> values);

}  // namespace sidelight
