#include "sidelight/leakage/target.hpp"

#include <bit>

namespace sidelight {
namespace {

constexpr aes::ByteTable weights = [] {
  aes::ByteTable table{};
  for (unsigned value = 0; value < table.size(); ++value) table[value] = std::popcount(value);
  return table;
}();

// Calls use(g) with the model as a function of text ^ key, so that loops over keys choose the model only once.
template <typename Use>
auto with_model(const Target& target, std::span<const std::uint8_t> text, Use use) {
  switch (target.leakage) {
    case Leakage::sbox_hw: return use([](std::uint8_t x) { return weights[aes::sbox[x]]; });
    case Leakage::sbox_bits:
    case Leakage::sbox_id: return use([](std::uint8_t x) { return aes::sbox[x]; });
    case Leakage::sbox_hd: return use([](std::uint8_t x) { return weights[aes::sbox[x] ^ x]; });
    case Leakage::last_round_hw: return use([](std::uint8_t x) { return weights[aes::inverse_sbox[x]]; });
    case Leakage::last_round_id: return use([](std::uint8_t x) { return aes::inverse_sbox[x]; });
    case Leakage::last_round_hd:
      // The state byte that became this ciphertext byte lay where ShiftRows took it from, and was overwritten there.
      return use([after = text[aes::shifted_from(target.byte)]](std::uint8_t x) {
        return weights[aes::inverse_sbox[x] ^ after];
      });
    default:
      return use([bit = static_cast<unsigned>(target.leakage)](std::uint8_t x) -> std::uint8_t {
        return (aes::sbox[x] >> bit) & 1U;
      });
  }
}

}  // namespace

aes::Block attacked_round_key(Round round, std::span<const std::uint8_t> cipher_key) {
  if (round == Round::last) return aes::round_keys(cipher_key).back();
  aes::Block first{};
  std::ranges::copy(cipher_key.first(first.size()), first.begin());
  return first;
}

std::size_t Target::classes() const {
  if (leakage <= Leakage::sbox_bit7) return 2;
  return coarse(leakage) == leakage ? 9 : 256;
}

std::uint8_t Target::label(std::span<const std::uint8_t> text, std::uint8_t key) const {
  return with_model(*this, text, [&](auto g) { return g(text[byte] ^ key); });
}

aes::ByteTable Target::labels(std::span<const std::uint8_t> text) const {
  return with_model(*this, text, [own = text[byte]](auto g) {
    aes::ByteTable all;
    for (std::size_t key = 0; key < key_candidates; ++key) all[key] = g(own ^ key);
    return all;
  });
}

std::vector<double> Target::natural_prior() const {
  std::vector<double> prior(classes());
  for (const std::uint8_t label : labels(aes::Block{})) prior[label] += 1.0 / key_candidates;
  return prior;
}

}  // namespace sidelight
