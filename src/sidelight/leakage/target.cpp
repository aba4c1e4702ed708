#include "sidelight/leakage/target.hpp"

#include <fmt/format.h>

#include <bit>

#include "sidelight/leakage/custom_leakage.hpp"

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
  switch (target.leakage.kind()) {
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
      return use([bit = static_cast<unsigned>(target.leakage.kind())](std::uint8_t x) -> std::uint8_t {
        return (aes::sbox[x] >> bit) & 1U;
      });
  }
}

}  // namespace

std::string Leakage::name() const { return own_ ? own_->expression.text : leakage_names.of(kind_); }

Expression Leakage::expression() const {
  const std::string first = "sbox(plaintext[i] ^ key[i])";
  const std::string last = "inv_sbox(ciphertext[i] ^ last_key[i])";
  switch (kind_) {
    case custom: return own_->expression;
    case sbox_hw: return {"hw(" + first + ")"};
    case sbox_bits:
    case sbox_id: return {first};
    case sbox_hd: return {"hd(" + first + ", plaintext[i] ^ key[i])"};
    case last_round_hd: return {"hd(" + last + ", ciphertext[shift_rows(i)])"};
    case last_round_hw: return {"hw(" + last + ")"};
    case last_round_id: return {last};
    default: return {fmt::format("bit({}, {})", first, static_cast<int>(kind_))};
  }
}

std::strong_ordering Leakage::operator<=>(const Leakage& other) const {
  return own_ && other.own_ ? own_->expression.text <=> other.own_->expression.text : kind_ <=> other.kind_;
}

Round round_of(const Leakage& leakage) {
  if (leakage.own()) return leakage.own()->round;
  return leakage.kind() >= Leakage::last_round_hd ? Round::last : Round::first;
}

bool is_identity(const Leakage& leakage) {
  return leakage.own() ? leakage.own()->is_identity : leakage == Leakage::sbox_id || leakage == Leakage::last_round_id;
}

bool depends_on_key(const Leakage& leakage) { return leakage.own() == nullptr || leakage.own()->has_key; }

Leakage coarse(const Leakage& leakage) {
  if (leakage.own()) return leakage.own()->weight ? Leakage(leakage.own()->weight) : leakage;
  if (leakage == Leakage::last_round_id) return Leakage::last_round_hw;
  return leakage == Leakage::sbox_id || leakage == Leakage::sbox_bits ? Leakage::sbox_hw : leakage;
}

aes::Block attacked_round_key(Round round, std::span<const std::uint8_t> cipher_key) {
  if (round == Round::last) return aes::round_keys(cipher_key).back();
  aes::Block first{};
  std::ranges::copy(cipher_key.first(first.size()), first.begin());
  return first;
}

std::size_t Target::classes() const {
  if (leakage.own()) return leakage.own()->prior.size();
  if (leakage.kind() <= Leakage::sbox_bit7) return 2;
  return coarse(leakage) == leakage ? 9 : 256;
}

std::uint8_t Target::label(std::span<const std::uint8_t> text, std::uint8_t key) const {
  if (!leakage.own()) return with_model(*this, text, [&](auto g) { return g(text[byte] ^ key); });
  std::uint8_t own = 0;
  leakage.own()->label(byte, text, {&key, 1}, {&own, 1});
  return own;
}

aes::ByteTable Target::labels(std::span<const std::uint8_t> text) const {
  if (leakage.own()) return leakage.own()->labels(byte, text);
  return with_model(*this, text, [own = text[byte]](auto g) {
    aes::ByteTable all;
    for (std::size_t key = 0; key < key_candidates; ++key) all[key] = g(own ^ key);
    return all;
  });
}

std::vector<double> Target::natural_prior() const {
  if (leakage.own()) return leakage.own()->prior;
  std::vector<double> prior(classes());
  for (const std::uint8_t label : labels(aes::Block{})) prior[label] += 1.0 / key_candidates;
  return prior;
}

}  // namespace sidelight
