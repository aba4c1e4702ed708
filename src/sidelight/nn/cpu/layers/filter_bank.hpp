#pragma once

#include <span>

#include "sidelight/core/buffer.hpp"

namespace sidelight::nn::cpu {

// Filters that slide along one padded trace. With channels last, the window at each position is a contiguous run of the
// trace, so the work is one product with overlapping rows.
//
// Few filters would leave most of a vector empty. They are then packed beside shifted copies of themselves, which give
// the next positions' outputs.
class FilterBank {
 public:
  FilterBank(std::size_t taps, std::size_t channels, std::size_t filters, std::size_t stride);

  // The positions that one row of the product gives.
  std::size_t copies() const { return copies_; }
  // The floats of padded input that `positions` outputs may read.
  std::size_t reach(std::size_t positions) const { return positions * step_ + depth_; }
  std::size_t packed_size() const { return packed_.size(); }

  // Takes weights[tap][channel][filter], then bias[filter].
  void pack(const float* parameters);
  void apply(const float* padded, std::size_t positions, float* out) const;

  // Adds to `packed_size()` sums, which unpack() turns into the gradient of the parameters.
  void add_gradient(const float* padded, const float* out_gradient, std::size_t positions, float* sums) const;
  void unpack(const float* sums, std::span<float> gradient) const;

 private:
  // Calls task(place among the parameters, place in the packed matrix) for each run of `filters_` numbers.
  template <typename Task>
  void each_copy(Task task) const;

  std::size_t fan_in_;
  std::size_t filters_;
  std::size_t step_;
  std::size_t copies_;
  std::size_t depth_;
  std::size_t columns_;
  // [depth + 1][columns], with the bias last.
  Buffer<float> packed_;
};

}  // namespace sidelight::nn::cpu
