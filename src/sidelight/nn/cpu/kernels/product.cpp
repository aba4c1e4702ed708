#include "sidelight/nn/cpu/kernels/product.hpp"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/product.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/nn/cpu/kernels/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

// Two fused multiply-add units with a latency of four need eight sums in flight. Ten also fit AVX2's registers, and
// divide the field's usual sizes.
constexpr std::size_t tile_rows = 10;

// `Adjacent` rows need no register each for their addresses.
template <std::size_t Rows, bool Adjacent, typename Part>
HWY_INLINE void multiply_tile(const Product& p, std::size_t row, Part part) {
  const std::size_t row_stride = Adjacent ? 1 : p.left.row_stride;
  const std::size_t columns = p.columns;
  const std::size_t step = p.left.column_stride;
  std::array<Vector, Rows> sums;
  HWY_UNROLL(10)
  for (std::size_t i = 0; i < Rows; ++i) sums[i] = p.start ? part.load(p.start + (row + i) * p.start_stride) : all(0);
  const float* left = p.left.data + row * row_stride;
  const float* right = p.right;
  for (std::size_t k = p.depth; k > 0; --k, left += step, right += columns) {
    const Vector factor = part.load(right);
    HWY_UNROLL(10)
    for (std::size_t i = 0; i < Rows; ++i) sums[i] = hn::MulAdd(all(left[i * row_stride]), factor, sums[i]);
  }
  float* out = p.out + row * columns;
  HWY_UNROLL(10)
  for (std::size_t i = 0; i < Rows; ++i) part.store(sums[i], out + i * columns);
}

// Whole tiles, then one of the size that is left.
template <std::size_t Rows, bool Adjacent>
HWY_NOINLINE void multiply_from(const Product& p, std::size_t row) {
  for (; row + Rows <= p.rows; row += Rows) {
    for_each_part(p.columns, [&](auto part) HWY_ATTR { multiply_tile<Rows, Adjacent>(p, row, part); });
  }
  if constexpr (Rows > 1) {
    if (row < p.rows) multiply_from<Rows - 1, Adjacent>(p, row);
  }
}

void multiply_tiles(const Product& product) {
  if (product.left.row_stride == 1) return multiply_from<tile_rows, true>(product, 0);
  multiply_from<tile_rows, false>(product, 0);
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
HWY_EXPORT(sum_rows);

void multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply_tiles)(product); }

void add_rows(const float* values, std::size_t rows, std::size_t columns, float* sums) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(values, rows, columns, sums);
}

}  // namespace sidelight::nn::cpu
#endif
