#pragma once

#include <array>
#include <cstddef>

namespace sidelight {

using ByteFunction = std::array<double, 256>;

// Done twice, it gives 256 times the values.
inline ByteFunction walsh_hadamard(ByteFunction values) {
  for (std::size_t gap = 1; gap < values.size(); gap *= 2) {
    for (std::size_t first = 0; first < values.size(); first += 2 * gap) {
      for (std::size_t i = first; i < first + gap; ++i) {
        const double sum = values[i] + values[i + gap];
        values[i + gap] = values[i] - values[i + gap];
        values[i] = sum;
      }
    }
  }
  return values;
}

// At z, the sum over x of one(x) × other(x ⊕ z).
inline ByteFunction xor_convolution(const ByteFunction& one, const ByteFunction& other) {
  ByteFunction product = walsh_hadamard(one);
  const ByteFunction second = walsh_hadamard(other);
  for (std::size_t i = 0; i < product.size(); ++i) product[i] *= second[i] / 256;
  return walsh_hadamard(product);
}

}  // namespace sidelight
