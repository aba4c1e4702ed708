#pragma once

#include "sidelight/leakage/target.hpp"

namespace sidelight {

// An expression as a leakage model. Its labels come from a row of the round's text, followed by the `extras`.
struct CustomLeakage {
  struct AtByte {
    Formula formula;
    // In the row, for each of the formula's inputs but the key.
    std::vector<std::size_t> places;
  };

  Expression expression;
  Round round = Round::first;
  bool has_key = false;
  bool is_identity = false;
  std::map<std::size_t, AtByte> bytes{};
  std::vector<Input> extras{};
  // Over uniform inputs.
  std::vector<double> prior{};
  // Its Hamming weight, if its labels are whole bytes.
  std::shared_ptr<const CustomLeakage> weight{};

  void label(std::size_t byte, std::span<const std::uint8_t> row, std::span<const std::uint8_t> keys,
             std::span<std::uint8_t> out) const;
  aes::ByteTable labels(std::size_t byte, std::span<const std::uint8_t> row) const;
};

// At each of the bytes it must read that byte of one round key, or no key at all: it then goes with `keyless_round`.
Leakage custom_leakage(const Expression& expression, std::span<const std::size_t> bytes,
                       Round keyless_round = Round::first);

// The one key byte that a formula reads, for an attack to guess. Throws UsageError unless there is just one.
const Input& guessed_input(const Formula& formula, const Expression& expression);

// 0, 1, … 255.
inline constexpr aes::ByteTable every_byte = [] {
  aes::ByteTable all{};
  for (std::size_t value = 0; value < all.size(); ++value) all[value] = value;
  return all;
}();

}  // namespace sidelight
