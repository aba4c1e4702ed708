#include "sidelight/guard/views/kernels.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/guard/views/kernels.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::guard::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

CentralMoments moments_of(std::span<const float> values) {
  Vector sum = all(0);
  for_each_part(values.size(),
                [&](auto part) SIDELIGHT_INLINE_LAMBDA { sum = hn::Add(sum, part.load(values.data())); });
  const float mean = hn::ReduceSum(floats, sum) / values.size();
  Vector squares = all(0);
  Vector cubes = all(0);
  for_each_part(values.size(), [&](auto part) SIDELIGHT_INLINE_LAMBDA {
    const Vector value = hn::Sub(part.load_or(values.data(), all(mean)), all(mean));
    const Vector square = hn::Mul(value, value);
    squares = hn::Add(squares, square);
    cubes = hn::MulAdd(square, value, cubes);
  });
  return {mean, hn::ReduceSum(floats, squares) / values.size(), hn::ReduceSum(floats, cubes) / values.size()};
}

void powers_of(std::span<float> values, float* powers) {
  std::size_t pairs = values.size() / 2;
  for (; pairs >= lanes; pairs /= 2) {
    Vector squares = all(0);
    for (std::size_t at = 0; at < pairs; at += lanes) {
      Vector even;
      Vector odd;
      hn::LoadInterleaved2(floats, &values[2 * at], even, odd);
      squares = hn::MulAdd(hn::Sub(even, odd), hn::Sub(even, odd), squares);
      hn::StoreU(hn::Mul(hn::Add(even, odd), all(0.5F)), floats, &values[at]);
    }
    *powers++ = hn::ReduceSum(floats, squares) / pairs;
  }
  for (Vector rest = hn::LoadN(floats, values.data(), 2 * pairs); pairs > 0; pairs /= 2) {
    const Vector even = hn::ConcatEven(floats, all(0), rest);
    const Vector odd = hn::ConcatOdd(floats, all(0), rest);
    *powers++ = hn::ReduceSum(floats, hn::Mul(hn::Sub(even, odd), hn::Sub(even, odd))) / pairs;
    rest = hn::Mul(hn::Add(even, odd), all(0.5F));
  }
}

void weigh(std::span<const float> values, std::span<const std::int8_t> rows, std::span<float> out) {
  constexpr std::size_t tile = 8;
  const hn::Rebind<std::int8_t, decltype(floats)> bytes;
  const hn::RebindToSigned<decltype(floats)> whole;
  const std::size_t count = values.size();
  // The rows of a large detector come from memory. Short ones lie end to end, so the next tile is what comes next.
  constexpr std::size_t cache_line = 64;
  const std::size_t ahead = count < 1024 ? 2 * tile * count : 1024;
  for (std::size_t first = 0; first < out.size(); first += tile) {
    std::array<const std::int8_t*, tile> own{};
    for (std::size_t i = 0; i < tile; ++i) own[i] = &rows[std::min(first + i, out.size() - 1) * count];
    std::array<Vector, tile> sums{};
    std::size_t at = 0;
    for (; at + lanes <= count; at += lanes) {
      if (at % cache_line == 0) {
        for (const std::int8_t* row : own) __builtin_prefetch(row + at + ahead);
      }
      const Vector part = hn::LoadU(floats, &values[at]);
      HWY_UNROLL(8)
      for (std::size_t i = 0; i < tile; ++i)
        sums[i] = hn::MulAdd(hn::ConvertTo(floats, hn::PromoteTo(whole, hn::LoadU(bytes, own[i] + at))), part, sums[i]);
    }
    std::array<float, tile> totals{};
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < tile; ++i) totals[i] = hn::ReduceSum(floats, sums[i]);
    for (; at < count; ++at) {
      for (std::size_t i = 0; i < tile; ++i) totals[i] += own[i][at] * values[at];
    }
    std::copy_n(totals.begin(), std::min(tile, out.size() - first), &out[first]);
  }
}

void count(std::span<const float> values, const float* thresholds, float* counts) {
  std::array<Vector, thresholds_at_once> sums{};
  for_each_part(values.size(), [&](auto part) SIDELIGHT_INLINE_LAMBDA {
    const Vector own = part.load_or(values.data(), all(-HUGE_VALF));
    HWY_UNROLL(12)
    for (std::size_t i = 0; i < sums.size(); ++i)
      sums[i] = hn::MaskedAddOr(sums[i], hn::Gt(own, all(thresholds[i])), sums[i], all(1));
  });
  HWY_UNROLL(12)
  for (std::size_t i = 0; i < sums.size(); ++i) counts[i] = hn::ReduceSum(floats, sums[i]);
}

}  // namespace
}  // namespace sidelight::guard::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::guard {

HWY_EXPORT(moments_of);
HWY_EXPORT(powers_of);
HWY_EXPORT(weigh);
HWY_EXPORT(count);

CentralMoments central_moments(std::span<const float> values) { return HWY_DYNAMIC_DISPATCH(moments_of)(values); }

void octave_powers(std::span<float> values, float* powers) { HWY_DYNAMIC_DISPATCH(powers_of)(values, powers); }

void weigh_by_rows(std::span<const float> values, std::span<const std::int8_t> rows, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(weigh)(values, rows, out);
}

void count_above(std::span<const float> values, const float* thresholds, float* counts) {
  HWY_DYNAMIC_DISPATCH(count)(values, thresholds, counts);
}

}  // namespace sidelight::guard
#endif
