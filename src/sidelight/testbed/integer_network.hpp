#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sidelight/nn/plan.hpp"

namespace sidelight::testbed {

using Activations = std::vector<std::int8_t>;

// One pass through the accelerator. A dense layer is a convolution whose filter covers its whole input.
struct IntegerLayer {
  enum class Kind { convolution, dense, pool, relu };

  Kind kind;
  nn::Shape input;
  nn::Shape output;
  std::size_t window_rows = 1;
  std::size_t window_columns = 1;
  std::size_t padding = 0;
  bool relu = false;
  // [kernel][row][column][channel]
  std::vector<std::int8_t> weights{};
  // For each kernel: its bias, negated.
  std::vector<std::int32_t> offsets{};
  std::int32_t multiplier = 0;
  unsigned shift = 1;

  bool has_weights() const { return kind == Kind::convolution || kind == Kind::dense; }
  std::size_t taps() const { return window_rows * window_columns; }

  // Multiplies an accumulator less its offset, shifts it, rounds halves away from zero, and saturates.
  std::int8_t requantise(std::int64_t value) const {
    const std::int64_t size = (std::abs(value) * multiplier + (std::int64_t{1} << (shift - 1))) >> shift;
    return std::clamp<std::int64_t>(value < 0 ? -size : size, relu ? 0 : -128, 127);
  }
};

using IntegerNetwork = std::vector<IntegerLayer>;

// 0 to 255 as 0 to 127.
constexpr std::int8_t quantise_pixel(std::uint8_t pixel) { return (pixel * 127 + 127) / 255; }

}  // namespace sidelight::testbed
