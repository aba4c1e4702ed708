#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace sidelight::testbed {

// The array multiplies this many channels by this many kernels at each clock.
inline constexpr std::size_t atom = 8;

// Eight values that travel together, as on the memory port.
using Word = std::array<std::int8_t, atom>;
using Sums = std::array<std::int32_t, atom>;

// The registers of the 8 × 8 multipliers, their adder trees and the accumulators.
struct MultiplierArray {
  // Both [channel][kernel].
  std::array<std::int8_t, atom * atom> weights{};
  std::array<std::int16_t, atom * atom> products{};
  Word operands{};
  Sums trees{};
  Sums accumulated{};
};

// One tap of one block of channels, for a stripe of output positions: one position a clock.
struct Sweep {
  // [channel][kernel], with zeros for those that do not exist.
  const std::int8_t* weights;
  // The kernels in use, each of which has its own operand registers.
  std::size_t kernels;
  std::span<const Word> activations;
  // One for each position.
  Sums* sums;
  // Each clock's toggles are added to these.
  std::uint16_t* multiplier_toggles;
  std::uint16_t* accumulator_toggles;
  // The layer has one channel, so the other multipliers stay at zero and can be passed over.
  bool grey = false;
};

void run_sweep(MultiplierArray& array, const Sweep& sweep);

}  // namespace sidelight::testbed
