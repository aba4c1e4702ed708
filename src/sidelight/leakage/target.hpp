#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sidelight/core/names.hpp"
#include "sidelight/leakage/aes.hpp"
#include "sidelight/leakage/formula.hpp"

namespace sidelight {

inline constexpr std::size_t key_candidates = 256;

// The first round starts from the plaintext and the first round key; the last from the ciphertext and the last.
enum class Round { first, last };

struct CustomLeakage;

// What a trace depends on: one of the usual models, or an expression.
class Leakage {
 public:
  enum Kind {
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
    last_round_id,
    custom
  };

  Leakage(Kind kind = sbox_hw) : kind_(kind) {}
  explicit Leakage(std::shared_ptr<const CustomLeakage> own) : kind_(custom), own_(std::move(own)) {}

  Kind kind() const { return kind_; }
  // Null for a usual model.
  const CustomLeakage* own() const { return own_.get(); }
  // For an expression, its text.
  std::string name() const;
  // A usual model has one too, with `i` for the byte.
  Expression expression() const;

  std::strong_ordering operator<=>(const Leakage& other) const;
  bool operator==(const Leakage& other) const { return std::is_eq(*this <=> other); }

 private:
  Kind kind_;
  std::shared_ptr<const CustomLeakage> own_;
};

inline constexpr auto leakage_names =
    make_names<Leakage::Kind>("leakage model", {{"sbox-hw", Leakage::sbox_hw},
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

Round round_of(const Leakage& leakage);
// What is most often leaked there: by software in the first round, and by hardware in the last.
inline Leakage usual_leakage(Round round) { return round == Round::first ? Leakage::sbox_hw : Leakage::last_round_hd; }
// Each of the 256 values may look as it likes, and a wrong key only renames them. Under `sbox_bits` they are the labels
// too, but each bit adds its own part.
bool is_identity(const Leakage& leakage);
// A mask does not.
bool depends_on_key(const Leakage& leakage);

// The Hamming weight of a model whose labels are whole bytes; any other model itself.
Leakage coarse(const Leakage& leakage);

// The round key that a model's guesses are about.
aes::Block attacked_round_key(Round round, std::span<const std::uint8_t> cipher_key);

// What a network learns to tell: one leakage model at one byte of the round key.
struct Target {
  Leakage leakage = Leakage::sbox_hw;
  std::size_t byte = 0;

  auto operator<=>(const Target&) const = default;

  std::size_t classes() const;

  // g(k, m) in Ito et al. `text` is the plaintext or, for the last round, the ciphertext, and then whatever else an
  // expression reads.
  std::uint8_t label(std::span<const std::uint8_t> text, std::uint8_t key) const;
  // The same for every key at once.
  aes::ByteTable labels(std::span<const std::uint8_t> text) const;

  // The share of each class over uniform texts and keys: equation 8 for a Hamming weight.
  std::vector<double> natural_prior() const;
};

}  // namespace sidelight
