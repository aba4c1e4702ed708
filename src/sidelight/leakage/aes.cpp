#include "sidelight/leakage/aes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "sidelight/core/names.hpp"

namespace sidelight::aes {
namespace {

using Word = std::array<std::uint8_t, 4>;

// What the key schedule adds to word `index`, given the word before it and the key's length in words.
Word schedule_term(const std::uint8_t* before, std::size_t index, std::size_t key_words) {
  Word word{before[0], before[1], before[2], before[3]};
  const bool starts_group = index % key_words == 0;
  if (starts_group || (key_words == 8 && index % key_words == 4)) {
    for (std::uint8_t& byte : word) byte = sbox[byte];
  }
  if (starts_group) {
    std::ranges::rotate(word, word.begin() + 1);
    std::uint8_t constant = 1;
    for (std::size_t i = 1; i < index / key_words; ++i) constant = twice(constant);
    word[0] ^= constant;
  }
  return word;
}

void mix_columns(Block& state) {
  for (std::size_t top = 0; top < block_bytes; top += 4) {
    const Word column{state[top], state[top + 1], state[top + 2], state[top + 3]};
    const std::uint8_t sum = column[0] ^ column[1] ^ column[2] ^ column[3];
    for (std::size_t i = 0; i < 4; ++i) state[top + i] ^= sum ^ twice(column[i] ^ column[(i + 1) % 4]);
  }
}

}  // namespace

std::vector<Block> round_keys(std::span<const std::uint8_t> key) {
  const std::size_t key_words = key.size() / 4;
  std::vector<Block> keys(key_words + 7);
  std::array<std::uint8_t, 15 * block_bytes> bytes{};
  std::ranges::copy(key, bytes.begin());
  for (std::size_t word = key_words; word < 4 * keys.size(); ++word) {
    const Word term = schedule_term(&bytes[4 * (word - 1)], word, key_words);
    for (std::size_t i = 0; i < 4; ++i) bytes[4 * word + i] = bytes[4 * (word - key_words) + i] ^ term[i];
  }
  std::memcpy(keys.data(), bytes.data(), keys.size() * block_bytes);
  return keys;
}

Block key_from_last_round(Block last_round_key) {
  Block key = last_round_key;
  // Word w − 4 takes the place of word w.
  for (std::size_t word = 43; word >= 4; --word) {
    const Word term = schedule_term(&key[4 * ((word - 1) % 4)], word, 4);
    for (std::size_t i = 0; i < 4; ++i) key[4 * (word % 4) + i] ^= term[i];
  }
  return key;
}

Block encrypt(std::span<const Block> round_keys, std::span<const std::uint8_t> plaintext) {
  Block state{};
  std::ranges::copy(plaintext, state.begin());
  for (std::size_t round = 0; round < round_keys.size(); ++round) {
    if (round > 0) {
      const Block before = state;
      for (std::size_t i = 0; i < block_bytes; ++i) state[i] = sbox[before[shifted_from(i)]];
      if (round + 1 < round_keys.size()) mix_columns(state);
    }
    for (std::size_t i = 0; i < block_bytes; ++i) state[i] ^= round_keys[round][i];
  }
  return state;
}

std::vector<std::uint8_t> parse_key(std::string_view text) {
  constexpr std::string_view separators = " \t\r\n,:-_[]{}";
  const std::string lower = lower_case(text);
  std::string digits;
  for (std::size_t at = 0; (at = lower.find_first_not_of(separators, at)) != std::string::npos;) {
    std::string group = lower.substr(at, lower.find_first_of(separators, at) - at);
    at += group.size();
    if (group.starts_with("0x")) group.replace(0, 2, group.size() == 3 ? "0" : "");
    if (group.find_first_not_of("0123456789abcdef") != std::string::npos || group.size() % 2 == 1) {
      throw UsageError(
          fmt::format("'{}' in the key is not whole bytes in hex; write two digits, 0-9 or a-f, for each byte", group));
    }
    digits += group;
  }
  if (!is_key_length(digits.size() / 2)) {
    throw UsageError(
        fmt::format("the key has {} hex digits; give the cipher key, which has 32, 48 or 64", digits.size()));
  }
  std::vector<std::uint8_t> key(digits.size() / 2);
  for (std::size_t i = 0; i < key.size(); ++i) std::from_chars(&digits[2 * i], &digits[2 * i + 2], key[i], 16);
  return key;
}

std::string to_hex(std::span<const std::uint8_t> bytes) { return fmt::format("{:02x}", fmt::join(bytes, "")); }

}  // namespace sidelight::aes
