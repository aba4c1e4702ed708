#include "sidelight/testbed/multiplier_array.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/testbed/multiplier_array.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sidelight::testbed::HWY_NAMESPACE {
namespace {

// Each adder tree is 19 bits wide, and two share a word.
constexpr std::uint64_t tree_bits = 0x0007FFFF0007FFFFU;

// Stores a register's next value, and returns the bits that changed.
template <std::size_t Channels = atom, typename Register>
HWY_INLINE unsigned latch(Register& held, const void* next, std::uint64_t mask = ~std::uint64_t{0}) {
  constexpr std::size_t bytes = sizeof(Register) / atom * Channels;
  unsigned toggles = 0;
  HWY_UNROLL(16)
  for (std::size_t at = 0; at < bytes; at += 8) {
    std::uint64_t before = 0;
    std::uint64_t after = 0;
    std::memcpy(&before, reinterpret_cast<const char*>(&held) + at, 8);
    std::memcpy(&after, static_cast<const char*>(next) + at, 8);
    toggles += std::popcount((before ^ after) & mask);
  }
  std::memcpy(&held, next, bytes);
  return toggles;
}

namespace hn = hwy::HWY_NAMESPACE;

template <std::size_t Channels>
void sweep_channels(MultiplierArray& array, const Sweep& sweep) {
  constexpr hn::FixedTag<std::int16_t, atom> shorts;
  constexpr hn::FixedTag<std::int32_t, atom / 2> integers;
  constexpr hn::Rebind<std::int8_t, decltype(shorts)> bytes;
  sweep.multiplier_toggles[0] += latch<Channels>(array.weights, sweep.weights);
  std::array<hn::Vec<decltype(shorts)>, Channels> weights;
  for (std::size_t c = 0; c < Channels; ++c)
    weights[c] = hn::PromoteTo(shorts, hn::LoadU(bytes, sweep.weights + c * atom));

  for (std::size_t t = 0; t < sweep.activations.size(); ++t) {
    const Word& activations = sweep.activations[t];
    // A zero activation leaves its operand register as it was, and masks the product.
    const auto arriving = hn::LoadU(bytes, activations.data());
    Word operands;
    hn::StoreU(hn::IfThenElse(hn::Eq(arriving, hn::Zero(bytes)), hn::LoadU(bytes, array.operands.data()), arriving),
               bytes, operands.data());
    std::array<std::int16_t, Channels * atom> products;
    auto low = hn::Zero(integers);
    auto high = hn::Zero(integers);
    HWY_UNROLL(8)
    for (std::size_t c = 0; c < Channels; ++c) {
      const auto product = hn::Mul(weights[c], hn::Set(shorts, activations[c]));
      hn::StoreU(product, shorts, &products[c * atom]);
      low = hn::Add(low, hn::PromoteLowerTo(integers, product));
      high = hn::Add(high, hn::PromoteUpperTo(integers, product));
    }
    Sums trees;
    hn::StoreU(low, integers, trees.data());
    hn::StoreU(high, integers, &trees[atom / 2]);
    std::int32_t* sums = sweep.sums[t].data();
    hn::StoreU(hn::SaturatedAdd(hn::LoadU(integers, sums), low), integers, sums);
    hn::StoreU(hn::SaturatedAdd(hn::LoadU(integers, sums + atom / 2), high), integers, sums + atom / 2);

    sweep.multiplier_toggles[t] +=
        sweep.kernels * latch(array.operands, operands.data()) + latch<Channels>(array.products, products.data());
    sweep.accumulator_toggles[t] += latch(array.trees, trees.data(), tree_bits) + latch(array.accumulated, sums);
  }
}

void sweep_positions(MultiplierArray& array, const Sweep& sweep) {
  if (sweep.grey) return sweep_channels<1>(array, sweep);
  sweep_channels<atom>(array, sweep);
}

}  // namespace
}  // namespace sidelight::testbed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::testbed {

HWY_EXPORT(sweep_positions);

void run_sweep(MultiplierArray& array, const Sweep& sweep) { HWY_DYNAMIC_DISPATCH(sweep_positions)(array, sweep); }

}  // namespace sidelight::testbed
#endif
