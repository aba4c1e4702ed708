#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sidelight/core/names.hpp"
#include "sidelight/leakage/aes.hpp"

namespace sidelight {

inline constexpr std::size_t key_candidates = 256;

enum class Leakage {
  sbox_bit0,
  sbox_bit1,
  sbox_bit2,
  sbox_bit3,
  sbox_bit4,
  sbox_bit5,
  sbox_bit6,
  sbox_bit7,
  sbox_hw,
  sbox_id,
  sbox_hd,
  sbox_bits,
  last_round_hd,
  last_round_hw,
  last_round_id
};

inline constexpr auto leakage_names = make_names<Leakage>("leakage model", {{"sbox-hw", Leakage::sbox_hw},
                                                                            {"sbox-id", Leakage::sbox_id},
                                                                            {"sbox-hd", Leakage::sbox_hd},
                                                                            {"sbox-bits", Leakage::sbox_bits},
                                                                            {"sbox-bit0", Leakage::sbox_bit0},
                                                                            {"sbox-bit1", Leakage::sbox_bit1},
                                                                            {"sbox-bit2", Leakage::sbox_bit2},
                                                                            {"sbox-bit3", Leakage::sbox_bit3},
                                                                            {"sbox-bit4", Leakage::sbox_bit4},
                                                                            {"sbox-bit5", Leakage::sbox_bit5},
                                                                            {"sbox-bit6", Leakage::sbox_bit6},
                                                                            {"sbox-bit7", Leakage::sbox_bit7},
                                                                            {"last-round-hd", Leakage::last_round_hd},
                                                                            {"last-round-hw", Leakage::last_round_hw},
                                                                            {"last-round-id", Leakage::last_round_id}});

// The first round starts from the plaintext and the first round key; the last from the ciphertext and the last.
enum class Round { first, last };

constexpr Round round_of(Leakage leakage) { return leakage >= Leakage::last_round_hd ? Round::last : Round::first; }
// What is most often leaked there: by software in the first round, and by hardware in the last.
constexpr Leakage usual_leakage(Round round) {
  return round == Round::first ? Leakage::sbox_hw : Leakage::last_round_hd;
}
// Each of the 256 values may look as it likes. Under `sbox_bits` they are the labels too, but each bit adds its own
// part.
constexpr bool is_identity(Leakage leakage) { return leakage == Leakage::sbox_id || leakage == Leakage::last_round_id; }

// The Hamming weight of a model whose labels are whole bytes; any other model itself.
constexpr Leakage coarse(Leakage leakage) {
  if (leakage == Leakage::last_round_id) return Leakage::last_round_hw;
  return leakage == Leakage::sbox_id || leakage == Leakage::sbox_bits ? Leakage::sbox_hw : leakage;
}

// The round key that a model's guesses are about.
aes::Block attacked_round_key(Round round, std::span<const std::uint8_t> cipher_key);

// What a network learns to tell: one leakage model at one byte of the round key.
struct Target {
  Leakage leakage = Leakage::sbox_hw;
  std::size_t byte = 0;

  auto operator<=>(const Target&) const = default;

  std::size_t classes() const;

  // g(k, m) in Ito et al. `text` is the plaintext or, for the last round, the ciphertext.
  std::uint8_t label(std::span<const std::uint8_t> text, std::uint8_t key) const;
  // The same for every key at once.
  aes::ByteTable labels(std::span<const std::uint8_t> text) const;

  // The share of each class over uniform texts and keys: equation 8 for a Hamming weight.
  std::vector<double> natural_prior() const;
};

}  // namespace sidelight
