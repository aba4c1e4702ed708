#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// AES as in FIPS 197. It labels traces and checks guesses, and is not hardened against anything.
namespace sidelight::aes {

inline constexpr std::size_t block_bytes = 16;
using Block = std::array<std::uint8_t, block_bytes>;
using ByteTable = std::array<std::uint8_t, 256>;

// Multiplies by x in the cipher's field.
constexpr std::uint8_t twice(std::uint8_t value) { return (value << 1U) ^ (value >= 0x80 ? 0x1BU : 0U); }

inline constexpr ByteTable sbox = [] {
  // The powers of x + 1 are every element but zero, so the inverse of power i is power 255 − i.
  ByteTable powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] ^ twice(powers[i - 1]);
  ByteTable table{0x63};
  for (std::size_t i = 0; i < 255; ++i) {
    const std::uint8_t inverse = powers[255 - i];
    table[powers[i]] =
        inverse ^ std::rotl(inverse, 1) ^ std::rotl(inverse, 2) ^ std::rotl(inverse, 3) ^ std::rotl(inverse, 4) ^ 0x63U;
  }
  return table;
}();

inline constexpr ByteTable inverse_sbox = [] {
  ByteTable table{};
  for (std::size_t i = 0; i < table.size(); ++i) table[sbox[i]] = i;
  return table;
}();

// Where ShiftRows takes the byte from that it puts at `position`.
constexpr std::size_t shifted_from(std::size_t position) { return position * 5 % block_bytes; }

constexpr bool is_key_length(std::size_t bytes) { return bytes == 16 || bytes == 24 || bytes == 32; }

// The 11, 13 or 15 round keys of a key of 16, 24 or 32 bytes.
std::vector<Block> round_keys(std::span<const std::uint8_t> key);

// The AES-128 key whose last round key this is.
Block key_from_last_round(Block last_round_key);

Block encrypt(std::span<const Block> round_keys, std::span<const std::uint8_t> plaintext);

// Takes either letter case, "0x" prefixes, and spaces, commas, colons or dashes between bytes.
std::vector<std::uint8_t> parse_key(std::string_view text);

std::string to_hex(std::span<const std::uint8_t> bytes);

}  // namespace sidelight::aes
