#pragma once

#include <functional>

#include "sidelight/core/buffer.hpp"
#include "sidelight/leakage/statistics/kernels.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// The sum of the traces in each class, for several ways to class them, and the sum of all their squares.
//
// Adding each trace to 16 rows of a large table would wait on stores. So a few thousand traces are cut into tiles that
// fit in a core's cache, and the traces of each class are gathered from there into registers. Sums are taken about the
// first trace, so that a large offset cancels nothing. Those of whole numbers up to 16 bits are exact, and no sum
// depends on the number of threads.
class ClassSums {
 public:
  static constexpr std::size_t cell = statistics::cell;
  static constexpr std::size_t most_at_once = 4096;
  // A label for a trace that is in no class. The first grouping may have none.
  static constexpr std::uint16_t unclassed = 256;

  // Writes each trace's class under one grouping. Several threads call it at once.
  using Labeller = std::function<void(std::size_t grouping, std::span<std::uint16_t> labels)>;

  // Takes its origin from the first of the traces, and has room for as many as they are at once.
  ClassSums(const TraceSet& traces, std::size_t groupings, std::size_t classes);
  static std::size_t bytes_for_sample(const TraceSet& traces, std::size_t groupings, std::size_t classes);

  void add(const TraceSet& traces, const Labeller& label, int threads);
  void merge(const ClassSums& other);

  std::size_t traces() const { return traces_; }
  std::size_t cells() const { return (samples_ + cell - 1) / cell; }
  // [class]. Those of later groupings follow.
  const double* counts(std::size_t grouping) const { return &counts_[grouping * classes_]; }
  // [grouping][class][sample in the cell], for `count` groupings. They may be put in `room`.
  const double* sums(std::size_t of_cell, std::size_t grouping, std::size_t count, std::vector<double>& room) const;

  struct Totals {
    // From the origin.
    std::array<double, cell> mean;
    // The sum of the squares about the mean; zero for a sample that never changes.
    std::array<double, cell> scatter;
  };
  Totals totals(std::size_t of_cell, std::vector<double>& room) const;

 private:
  void sort(std::size_t grouping, std::span<const std::uint16_t> labels);
  void empty_words(int threads);
  bool is_paired() const { return cells_in_tile_ == 2; }

  std::size_t samples_;
  std::size_t groupings_;
  std::size_t classes_;
  std::size_t cells_in_tile_;
  std::size_t tile_count_;
  // The row of zeros, which comes after all the others.
  std::size_t capacity_;
  std::size_t traces_ = 0;
  std::vector<double> origin_;
  // The origin as paired tiles have it.
  std::vector<double> unsigned_origin_;
  std::vector<double> counts_;
  std::vector<double> squares_;
  // Paired samples are summed in words, at half the traffic, and reach `sums_` only when those could overflow.
  Buffer<std::uint32_t> words_;
  std::vector<double> counts_in_words_;
  Buffer<double> sums_;
  Buffer<std::uint32_t> tiles_;
  std::vector<std::vector<std::uint16_t>> orders_;
  std::vector<std::array<std::uint32_t, unclassed + 1>> latest_counts_;
};

}  // namespace sidelight
