#pragma once

#include <algorithm>
#include <cstddef>

namespace sidelight::nn::cpu {

// out[column][row] = in[row][column], in strips that keep both sides in the cache.
inline void transpose(const float* in, std::size_t rows, std::size_t columns, float* out) {
  constexpr std::size_t strip = 16;
  for (std::size_t first = 0; first < rows; first += strip) {
    const std::size_t last = std::min(first + strip, rows);
    for (std::size_t column = 0; column < columns; ++column) {
      for (std::size_t row = first; row < last; ++row) out[column * rows + row] = in[row * columns + column];
    }
  }
}

}  // namespace sidelight::nn::cpu
