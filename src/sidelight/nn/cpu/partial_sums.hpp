#pragma once

#include <algorithm>
#include <span>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/product.hpp"

namespace sidelight::nn::cpu {

// Sums over a batch, to which each thread adds in an array of its own. The arrays are added up in a fixed order, so
// the result does not depend on timing.
class PartialSums {
 public:
  PartialSums(int threads, std::size_t count)
      : threads_(threads), count_(count), stride_(divide_up(count, line) * line), sums_(threads * stride_) {}

  // Calls add(share, sums) for each share of `rows`, and returns the totals.
  template <typename Add>
  std::span<float> gather(std::size_t rows, Add add) {
    parallel_shares(threads_, rows, [&](Share share) {
      float* own = &sums_[share.index * stride_];
      std::fill_n(own, count_, 0.0F);
      add(share, own);
    });
    const std::size_t shares = std::min<std::size_t>(threads_, rows);
    if (shares > 1) add_rows(&sums_[stride_], shares - 1, stride_, sums_.data());
    return sums_.span().first(count_);
  }

 private:
  // Two cache lines, since processors fetch them in pairs.
  static constexpr std::size_t line = 32;

  int threads_;
  std::size_t count_;
  std::size_t stride_;
  Buffer<float> sums_;
};

}  // namespace sidelight::nn::cpu
