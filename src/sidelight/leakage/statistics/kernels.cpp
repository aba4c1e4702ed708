#include "sidelight/leakage/statistics/kernels.hpp"

#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/leakage/statistics/kernels.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {
namespace {

using statistics::cell;
using statistics::ClassOrder;

constexpr hn::RebindToUnsigned<decltype(floats)> words;
constexpr hn::RebindToSigned<decltype(floats)> integers;
constexpr hn::Repartition<double, decltype(floats)> doubles;
using Words = hn::Vec<decltype(words)>;
using Doubles = hn::Vec<decltype(doubles)>;
constexpr std::size_t half = lanes / 2;

template <typename T>
constexpr bool paired = std::is_integral_v<T> && sizeof(T) <= 2;

// A plain loop, which the compiler vectorises for each instruction set.
template <typename T>
HWY_INLINE void fill_line(const T* HWY_RESTRICT samples, const double* HWY_RESTRICT origin,
                          std::uint32_t* HWY_RESTRICT line) {
  for (std::size_t lane = 0; lane < cell; ++lane) {
    if constexpr (paired<T>) {
      constexpr int lowest = std::numeric_limits<T>::lowest();  // NOLINT(bugprone-signed-char-misuse)
      line[lane] = static_cast<std::uint32_t>(samples[lane] - lowest) |
                   static_cast<std::uint32_t>(samples[cell + lane] - lowest) << 16U;
    } else {
      line[lane] = hwy::BitCastScalar<std::uint32_t>(static_cast<float>(as_double(samples[lane]) - origin[lane]));
    }
  }
}

void fill_tiles_of(const Rows& rows, const double* origin, std::uint32_t* tiles, std::size_t tile_words) {
  rows.visit([&]<typename T>(std::span<const T> numbers) HWY_ATTR {
    constexpr std::size_t width = paired<T> ? 2 * cell : cell;
    const std::size_t count = rows.count;
    const std::size_t stride = rows.width;
    std::size_t at = 0;
    for (; at + width <= stride; at += width, tiles += tile_words) {
      for (std::size_t row = 0; row < count; ++row)
        fill_line(&numbers[row * stride + at], origin + at, tiles + row * cell);
    }
    std::array<T, width> last{};
    for (std::size_t row = 0; at < stride && row < count; ++row) {
      std::copy_n(&numbers[row * stride + at], stride - at, last.begin());
      fill_line(last.data(), origin + at, tiles + row * cell);
    }
  });
}

HWY_INLINE void add_to(double* sums, Doubles values) {
  hn::StoreU(hn::Add(hn::LoadU(doubles, sums), values), doubles, sums);
}

template <typename Values>
HWY_INLINE void add_widened(double* sums, Values values) {
  add_to(sums, hn::PromoteLowerTo(doubles, values));
  add_to(sums + half, hn::PromoteUpperTo(doubles, values));
}

// The sum of value(row) over one run, as a tree, so that the additions overlap.
template <typename Value>
HWY_INLINE auto sum_of_run(const std::uint16_t* rows, Value value) {
  return hn::Add(hn::Add(value(rows[0]), value(rows[1])), hn::Add(value(rows[2]), value(rows[3])));
}

// Calls add(rows, end, lane, sums) for each class that has rows. A class's sums fill two cache lines.
template <typename Sum, typename Add>
HWY_INLINE void each_class(const ClassOrder& order, Sum* sums, Add add) {
  constexpr std::size_t line = 64 / sizeof(Sum);
  const std::uint16_t* rows = order.rows;
  for (const std::uint32_t count : std::span(order.counts, order.classes)) {
    // Marked as used once, so that they leave the tile in the cache.
    __builtin_prefetch(sums + 32 * line, 0, 0);
    __builtin_prefetch(sums + 33 * line, 0, 0);
    const std::uint16_t* end = rows + (count + ClassOrder::run - 1) / ClassOrder::run * ClassOrder::run;
    for (std::size_t lane = 0; count > 0 && lane < cell; lane += lanes) add(rows, end, lane, sums + lane);
    rows = end;
    sums += 2 * line;
  }
}

void add_floats_by_class_of(const std::uint32_t* tile, const ClassOrder& order, double* sums) {
  each_class(order, sums,
             [&](const std::uint16_t* rows, const std::uint16_t* end, std::size_t lane, double* own)
                 SIDELIGHT_INLINE_LAMBDA {
                   const auto line = [&](std::size_t row) SIDELIGHT_INLINE_LAMBDA {
                     return hn::BitCast(floats, hn::Load(words, tile + lane + row * cell));
                   };
                   Vector sum = all(0);
                   for (; rows < end; rows += ClassOrder::run) sum = hn::Add(sum, sum_of_run(rows, line));
                   add_widened(own, sum);
                 });
}

void add_pairs_by_class_of(const std::uint32_t* tile, const ClassOrder& order, std::uint32_t* sums) {
  each_class(order, sums,
             [&](const std::uint16_t* rows, const std::uint16_t* end, std::size_t lane, std::uint32_t* own)
                 SIDELIGHT_INLINE_LAMBDA {
                   const auto line = [&](std::size_t row)
                                         SIDELIGHT_INLINE_LAMBDA { return hn::Load(words, tile + lane + row * cell); };
                   const auto high_halves = [&](std::size_t row)
                                                SIDELIGHT_INLINE_LAMBDA { return hn::ShiftRight<16>(line(row)); };
                   Words both = hn::Load(words, own);
                   Words high = hn::Load(words, own + cell);
                   for (; rows < end; rows += ClassOrder::run) {
                     both = hn::Add(both, sum_of_run(rows, line));
                     high = hn::Add(high, sum_of_run(rows, high_halves));
                   }
                   hn::Store(both, words, own);
                   hn::Store(high, words, own + cell);
                 });
}

void unpack_pairs_of(const std::uint32_t* pairs, std::span<const double> counts, bool second, const double* origin,
                     double* sums) {
  for (const double count : counts) {
    for (std::size_t lane = 0; lane < cell; lane += lanes) {
      const Words high = hn::Load(words, pairs + cell + lane);
      const Words own = second ? high : hn::Sub(hn::Load(words, pairs + lane), hn::ShiftLeft<16>(high));
      const auto store = [&](std::size_t at, Doubles total) SIDELIGHT_INLINE_LAMBDA {
        hn::StoreU(hn::NegMulAdd(hn::Set(doubles, count), hn::LoadU(doubles, origin + at), total), doubles, sums + at);
      };
      store(lane, hn::PromoteLowerTo(doubles, own));
      store(lane + half, hn::PromoteUpperTo(doubles, own));
    }
    pairs += 2 * cell;
    sums += cell;
  }
}

void add_squares_of(const std::uint32_t* tile, std::size_t rows, const double* paired_origin, double* squares) {
  for (std::size_t lane = 0; lane < cell; lane += lanes) {
    std::array<Doubles, 4> sums;
    sums.fill(hn::Zero(doubles));
    const auto add = [&](std::size_t at, auto values) SIDELIGHT_INLINE_LAMBDA {
      const Doubles low = hn::PromoteLowerTo(doubles, values);
      const Doubles high = hn::PromoteUpperTo(doubles, values);
      sums[at] = hn::MulAdd(low, low, sums[at]);
      sums[at + 1] = hn::MulAdd(high, high, sums[at + 1]);
    };
    if (paired_origin == nullptr) {
      for (std::size_t row = 0; row < rows; ++row)
        add(0, hn::BitCast(floats, hn::Load(words, tile + row * cell + lane)));
    } else {
      std::array<std::int32_t, 2 * cell> origin{};
      std::copy_n(paired_origin, origin.size(), origin.begin());
      const auto low_origin = hn::LoadU(integers, &origin[lane]);
      const auto high_origin = hn::LoadU(integers, &origin[cell + lane]);
      for (std::size_t row = 0; row < rows; ++row) {
        const Words both = hn::Load(words, tile + row * cell + lane);
        add(0, hn::Sub(hn::BitCast(integers, hn::And(both, hn::Set(words, 0xFFFF))), low_origin));
        add(2, hn::Sub(hn::BitCast(integers, hn::ShiftRight<16>(both)), high_origin));
      }
      add_to(squares + cell + lane, sums[2]);
      add_to(squares + cell + lane + half, sums[3]);
    }
    add_to(squares + lane, sums[0]);
    add_to(squares + lane + half, sums[1]);
  }
}

// The Walsh–Hadamard transform of 16 vectors, in registers. Two rounds of it, across and down, make one of 256.
template <typename Load, typename Store>
HWY_INLINE void transform_16(Load load, Store store) {
  std::array<Vector, 16> values;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 16; ++i) values[i] = load(i);
#pragma GCC unroll 32
  for (std::size_t butterfly = 0; butterfly < 32; ++butterfly) {
    const std::size_t gap = 1U << (butterfly / 8);
    const std::size_t i = butterfly % 8 / gap * 2 * gap + butterfly % gap;
    const Vector sum = hn::Add(values[i], values[i + gap]);
    values[i + gap] = hn::Sub(values[i], values[i + gap]);
    values[i] = sum;
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < 16; ++i) store(i, values[i]);
}

void xor_correlate_of(const double* sums, const double* counts, const double* mean, const double* scale,
                      std::span<const float> spectra, float* out) {
  constexpr hn::Half<decltype(floats)> half_floats;
  std::array<Vector, 256> across;
  std::array<Vector, 256> total;
  for (std::size_t lane = 0; lane < cell; lane += lanes) {
    for (std::size_t first = 0; first < spectra.size(); first += 256) {
      const auto centred = [&](std::size_t c, std::size_t at) SIDELIGHT_INLINE_LAMBDA {
        const Doubles own = hn::NegMulAdd(hn::Set(doubles, counts[c]), hn::LoadU(doubles, mean + at),
                                          hn::LoadU(doubles, sums + c * cell + at));
        return hn::DemoteTo(half_floats, hn::Mul(own, hn::LoadU(doubles, scale + at)));
      };
      for (std::size_t row = 0; row < 256; row += 16) {
        transform_16(
            [&](std::size_t i) SIDELIGHT_INLINE_LAMBDA {
              return hn::Combine(floats, centred(first + row + i, lane + half), centred(first + row + i, lane));
            },
            [&](std::size_t i, Vector value) SIDELIGHT_INLINE_LAMBDA { across[row + i] = value; });
      }
      for (std::size_t column = 0; column < 16; ++column) {
        transform_16([&](std::size_t i) SIDELIGHT_INLINE_LAMBDA { return across[16 * i + column]; },
                     [&](std::size_t i, Vector value) SIDELIGHT_INLINE_LAMBDA {
                       const std::size_t at = 16 * i + column;
                       total[at] = hn::MulAdd(value, all(spectra[first + at]), first == 0 ? all(0) : total[at]);
                     });
      }
    }
    for (std::size_t column = 0; column < 16; ++column) {
      transform_16([&](std::size_t i) SIDELIGHT_INLINE_LAMBDA { return total[16 * i + column]; },
                   [&](std::size_t i, Vector value) SIDELIGHT_INLINE_LAMBDA { across[16 * i + column] = value; });
    }
    for (std::size_t row = 0; row < 256; row += 16) {
      transform_16([&](std::size_t i) SIDELIGHT_INLINE_LAMBDA { return across[row + i]; },
                   [&](std::size_t i, Vector value)
                       SIDELIGHT_INLINE_LAMBDA { hn::StoreU(value, floats, out + (row + i) * cell + lane); });
    }
  }
}

void scale_and_raise_of(const float* scales, float* values, float* peaks) {
  for (std::size_t at = 0; at < 256 * cell; at += lanes) {
    const Vector value = hn::Mul(hn::LoadU(floats, values + at), all(scales[at / cell]));
    hn::StoreU(value, floats, values + at);
    hn::StoreU(hn::Max(hn::Abs(value), hn::LoadU(floats, peaks + at)), floats, peaks + at);
  }
}

template <std::size_t Powers, typename T, typename Load>
HWY_INLINE void add_powers_at(const T* samples, std::size_t stride, std::span<const std::uint32_t> chosen, Load load,
                              const float* origin, const float* scale, double* sums, std::size_t padded) {
  const Vector factor = hn::LoadU(floats, scale);
  const Vector offset = hn::Mul(hn::LoadU(floats, origin), factor);
  std::array<Vector, Powers> own;
  own.fill(all(0));
  for (const std::uint32_t row : chosen) {
    Vector value;
    if constexpr (std::is_integral_v<T>) {
      value = hn::ConvertTo(floats, hn::PromoteTo(integers, load(samples + row * stride)));
    } else {
      value = load(samples + row * stride);
    }
    const Vector first = hn::MulSub(value, factor, offset);
    own[0] = hn::Add(own[0], first);
    own[1] = hn::MulAdd(first, first, own[1]);
    if constexpr (Powers > 2) {
      const Vector second = hn::Mul(first, first);
      own[2] = hn::MulAdd(second, first, own[2]);
      own[3] = hn::MulAdd(second, second, own[3]);
      if constexpr (Powers > 4) {
        const Vector third = hn::Mul(second, first);
        own[4] = hn::MulAdd(third, second, own[4]);
        own[5] = hn::MulAdd(third, third, own[5]);
      }
    }
  }
  for (std::size_t power = 0; power < Powers; ++power) add_widened(sums + power * padded, own[power]);
}

template <std::size_t Powers, typename T>
void add_powers_in(std::span<const T> numbers, std::size_t width, std::span<const std::uint32_t> chosen,
                   const float* origin, const float* scale, double* sums, std::size_t padded) {
  constexpr hn::Rebind<T, decltype(floats)> stored;
  std::size_t at = 0;
  const auto add = [&](auto load) SIDELIGHT_INLINE_LAMBDA {
    add_powers_at<Powers>(&numbers[at], width, chosen, load, origin + at, scale + at, sums + at, padded);
  };
  // The processor cannot foresee reads down a column. So the rows that follow these in memory are fetched meanwhile.
  const T* ahead = numbers.data() + numbers.size() + chosen.front() * width;
  const std::size_t step = lanes * (chosen.back() - chosen.front() + 1) / chosen.size();
  for (; at + lanes <= width; at += lanes) {
    add([&](const T* from) SIDELIGHT_INLINE_LAMBDA {
      __builtin_prefetch(ahead += step, 0, 1);
      return hn::LoadU(stored, from);
    });
  }
  if (at < width) add([&](const T* from) SIDELIGHT_INLINE_LAMBDA { return hn::LoadN(stored, from, width - at); });
}

void add_powers_of(const Rows& rows, std::span<const std::uint32_t> chosen, const float* origin, const float* scale,
                   std::size_t powers, double* sums, std::size_t padded) {
  rows.visit([&]<typename T>(std::span<const T> numbers) HWY_ATTR {
    if constexpr (paired<T> || std::is_same_v<T, float>) {
      const std::array kernels{add_powers_in<2, T>, add_powers_in<4, T>, add_powers_in<6, T>};
      kernels.at(powers / 2 - 1)(numbers, rows.width, chosen, origin, scale, sums, padded);
    }
  });
}

}  // namespace
}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight {

HWY_EXPORT(fill_tiles_of);
HWY_EXPORT(add_floats_by_class_of);
HWY_EXPORT(add_pairs_by_class_of);
HWY_EXPORT(unpack_pairs_of);
HWY_EXPORT(add_squares_of);
HWY_EXPORT(xor_correlate_of);
HWY_EXPORT(scale_and_raise_of);
HWY_EXPORT(add_powers_of);

void statistics::fill_tiles(const Rows& rows, const double* origin, std::uint32_t* tiles, std::size_t tile_words) {
  HWY_DYNAMIC_DISPATCH(fill_tiles_of)(rows, origin, tiles, tile_words);
}

void statistics::add_floats_by_class(const std::uint32_t* tile, const ClassOrder& order, double* sums) {
  HWY_DYNAMIC_DISPATCH(add_floats_by_class_of)(tile, order, sums);
}

void statistics::add_pairs_by_class(const std::uint32_t* tile, const ClassOrder& order, std::uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(add_pairs_by_class_of)(tile, order, words);
}

void statistics::unpack_pairs(const std::uint32_t* words, std::span<const double> counts, bool second,
                              const double* origin, double* sums) {
  HWY_DYNAMIC_DISPATCH(unpack_pairs_of)(words, counts, second, origin, sums);
}

void statistics::add_squares(const std::uint32_t* tile, std::size_t rows, const double* paired_origin,
                             double* squares) {
  HWY_DYNAMIC_DISPATCH(add_squares_of)(tile, rows, paired_origin, squares);
}

void statistics::xor_correlate(const double* sums, const double* counts, const double* mean, const double* scale,
                               std::span<const float> spectra, float* out) {
  HWY_DYNAMIC_DISPATCH(xor_correlate_of)(sums, counts, mean, scale, spectra, out);
}

void statistics::scale_and_raise(const float* scales, float* values, float* peaks) {
  HWY_DYNAMIC_DISPATCH(scale_and_raise_of)(scales, values, peaks);
}

void statistics::add_powers(const Rows& rows, std::span<const std::uint32_t> chosen, const float* origin,
                            const float* scale, std::size_t powers, double* sums, std::size_t padded) {
  HWY_DYNAMIC_DISPATCH(add_powers_of)(rows, chosen, origin, scale, powers, sums, padded);
}

}  // namespace sidelight
#endif
