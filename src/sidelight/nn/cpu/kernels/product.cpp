#include "sidelight/nn/cpu/kernels/product.hpp"

#include <algorithm>
#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/product.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

// Two fused multiply-add units with a latency of four need eight sums in flight. Ten also fit AVX2's registers, and
// divide the field's usual sizes.
constexpr std::size_t tile_rows = 10;
// AVX-512 has 32 registers, and the others 16.
constexpr bool wide_registers = lanes == 16;

// One or two parts of the columns at once. `Adjacent` rows need no register each for their addresses.
template <std::size_t Rows, bool Adjacent, typename... Parts>
HWY_INLINE void multiply_tile(const Product& p, std::size_t row, Parts... parts) {
  using Row = std::array<Vector, sizeof...(Parts)>;
  const std::size_t row_stride = Adjacent ? 1 : p.left.row_stride;
  std::array<Row, Rows> sums{};
  if (p.start) {
    HWY_UNROLL(10)
    for (std::size_t i = 0; i < Rows; ++i) sums[i] = {parts.load(p.start + (row + i) * p.start_stride)...};
  }
  const float* left = p.left.data + row * row_stride;
  const float* right = p.right;
  for (std::size_t k = p.depth; k > 0; --k, left += p.left.column_stride, right += p.columns) {
    const Row factors{parts.load(right)...};
    HWY_UNROLL(10)
    for (std::size_t i = 0; i < Rows; ++i) {
      HWY_UNROLL(8)
      for (std::size_t j = 0; j < factors.size(); ++j) {
        sums[i][j] = hn::MulAdd(all(left[i * row_stride]), factors[j], sums[i][j]);
      }
    }
  }
  HWY_UNROLL(10)
  for (std::size_t i = 0; i < Rows; ++i) {
    std::size_t j = 0;
    (parts.store(sums[i][j++], p.out + (row + i) * p.out_stride), ...);
  }
}

template <bool Adjacent, std::size_t... Part>
HWY_INLINE void multiply_wide_tile(const Product& p, std::size_t row, std::size_t at,
                                   std::index_sequence<Part...> /*parts*/) {
  multiply_tile<1, Adjacent>(p, row, WholePart{at + Part * lanes}...);
}

// Whole tiles, then one of the size that is left.
template <std::size_t Rows, bool Adjacent>
HWY_NOINLINE void multiply_from(const Product p, std::size_t row) {
  for (; row + Rows <= p.rows; row += Rows) {
    std::size_t at = 0;
    // A lone row, as when one trace goes through a recurrent layer, needs more columns to keep eight sums in flight.
    if constexpr (Rows == 1) {
      for (; at + 8 * lanes <= p.columns; at += 8 * lanes)
        multiply_wide_tile<Adjacent>(p, row, at, std::make_index_sequence<8>());
    }
    for (; at + 2 * lanes <= p.columns; at += 2 * lanes) {
      // Two vectors across take fewer loads than one, even where the registers then hold only half of the rows.
      constexpr std::size_t lower = wide_registers || Rows <= 6 ? 0 : Rows / 2;
      multiply_tile<Rows - lower, Adjacent>(p, row, WholePart{at}, WholePart{at + lanes});
      if constexpr (lower > 0)
        multiply_tile<lower, Adjacent>(p, row + Rows - lower, WholePart{at}, WholePart{at + lanes});
    }
    for (; at + lanes <= p.columns; at += lanes) multiply_tile<Rows, Adjacent>(p, row, WholePart{at});
    if (at < p.columns) multiply_tile<Rows, Adjacent>(p, row, LastPart{at, p.columns - at});
  }
  if constexpr (Rows > 1) {
    if (row < p.rows) multiply_from<Rows - 1, Adjacent>(p, row);
  }
}

void multiply_tiles(const Product& product) {
  if (product.left.row_stride == 1) return multiply_from<tile_rows, true>(product, 0);
  // Two tiles of eight are quicker than ten and six.
  if (product.rows == 16) return multiply_from<8, false>(product, 0);
  multiply_from<tile_rows, false>(product, 0);
}

// Lane i of the result is the sum of the lanes of vectors[i]. Each round halves the lanes that a vector takes up.
template <std::size_t Width = lanes, std::size_t Count>
HWY_INLINE Vector sum_each(const std::array<Vector, Count>& vectors) {
  if constexpr (Width == 1) {
    return vectors[0];
  } else {
    std::array<Vector, (Count + 1) / 2> merged;
    HWY_UNROLL(4)
    for (std::size_t i = 0; i < merged.size(); ++i) {
      const Vector low = vectors[2 * i];
      const Vector high = vectors[std::min(2 * i + 1, Count - 1)];
      merged[i] = hn::Add(hn::ConcatEven(floats, high, low), hn::ConcatOdd(floats, high, low));
    }
    return sum_each<Width / 2>(merged);
  }
}

// As many sums as the registers hold. A tile that overhangs repeats its last row or unit.
constexpr std::size_t dot_rows = lanes == 8 ? 2 : 5;
// A row's sums end in one vector.
constexpr std::size_t dot_units = lanes >= 8 ? 5 : 2;

// Inlined, it would share registers with the shuffles' constants, and spill a sum.
HWY_NOINLINE void dot_tile(const DotProducts& p, std::size_t row, std::size_t unit) {
  std::array<const float*, dot_rows> in;
  std::array<const float*, dot_units> weights;
  for (std::size_t i = 0; i < dot_rows; ++i) in[i] = p.in + std::min(row + i, p.rows - 1) * p.inputs;
  for (std::size_t j = 0; j < dot_units; ++j) weights[j] = p.weights + std::min(unit + j, p.units - 1) * p.inputs;
  std::array<std::array<Vector, dot_units>, dot_rows> sums{};
  for_each_part(p.inputs, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
    std::array<Vector, dot_units> factors;
    HWY_UNROLL(5)
    for (std::size_t j = 0; j < dot_units; ++j) factors[j] = part.load(weights[j]);
    HWY_UNROLL(5)
    for (std::size_t i = 0; i < dot_rows; ++i) {
      const Vector values = part.load(in[i]);
      HWY_UNROLL(5)
      for (std::size_t j = 0; j < dot_units; ++j) sums[i][j] = hn::MulAdd(values, factors[j], sums[i][j]);
    }
  });
  const LastPart part{unit, std::min(dot_units, p.units - unit)};
  const Vector bias = part.load(p.bias);
  HWY_UNROLL(5)
  for (std::size_t i = 0; i < dot_rows; ++i) {
    part.store(hn::Add(sum_each(sums[i]), bias), p.out + std::min(row + i, p.rows - 1) * p.units);
  }
}

void multiply_dots(DotProducts products) {
  // The larger operand is read once, and the other stays in the cache.
  const bool more_units = products.units > products.rows;
  for (std::size_t i = 0; i < (more_units ? products.units : products.rows); i += more_units ? dot_units : dot_rows) {
    for (std::size_t j = 0; j < (more_units ? products.rows : products.units); j += more_units ? dot_rows : dot_units) {
      dot_tile(products, more_units ? j : i, more_units ? i : j);
    }
  }
}

void sum_rows(const float* values, std::size_t rows, std::size_t columns, float* sums) {
  for_each_part(columns, [&](auto part) HWY_ATTR {
    Vector even = part.load(sums);
    Vector odd = rows % 2 == 1 ? part.load(values + (rows - 1) * columns) : all(0);
    for (std::size_t row = 0; row + 1 < rows; row += 2) {
      even = hn::Add(even, part.load(values + row * columns));
      odd = hn::Add(odd, part.load(values + (row + 1) * columns));
    }
    part.store(hn::Add(even, odd), sums);
  });
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(multiply_tiles);
HWY_EXPORT(multiply_dots);
HWY_EXPORT(sum_rows);

void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply_tiles)(product); }

void multiply(const DotProducts& products) { HWY_DYNAMIC_DISPATCH(multiply_dots)(products); }

void add_rows(const float* values, std::size_t rows, std::size_t columns, float* sums) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(values, rows, columns, sums);
}

}  // namespace sidelight::nn::cpu
#endif
