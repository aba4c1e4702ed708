#pragma once

#include "sidelight/workflow/known_traces.hpp"

namespace sidelight {

// In hex, with "??" for a byte that has no guess. Both are absent where the key varies.
struct SpelledKey {
  std::optional<std::string> round_key{};
  std::optional<std::string> key{};
  // Whether it turns a plaintext into its ciphertext; absent if that cannot be checked.
  std::optional<bool> confirmed{};

  // With whether it could be checked; empty where there is no guess.
  std::string describe() const;
};

// The best guesses at some bytes of a round key.
class KeyGuess {
 public:
  explicit KeyGuess(Round round) : round_(round) {}

  void set(std::size_t byte, std::uint8_t value);
  // `key_bytes` is the length of the cipher key.
  SpelledKey spell(std::size_t key_bytes, const TextPairs& pairs) const;

 private:
  Round round_;
  aes::Block bytes_{};
  std::string hex_ = std::string(2 * aes::block_bytes, '?');
};

}  // namespace sidelight
