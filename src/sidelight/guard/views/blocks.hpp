#pragma once

#include "sidelight/guard/views/sight.hpp"

namespace sidelight::guard {

// UniGuard's preprocessing. Blocks of `window` readings lie evenly over the trace; row r of three is the mean of those
// in a block whose place in it is r modulo 3; and each row is standardised.
struct Blocks {
  static constexpr std::size_t rows = 3;

  std::size_t window;
  std::size_t steps;

  nn::Shape shape() const { return {steps, 1, rows}; }
  void look(const Sight& sight, std::span<float> out) const;
  static void attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance);
};

}  // namespace sidelight::guard
