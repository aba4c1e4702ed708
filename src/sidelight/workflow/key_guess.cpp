#include "sidelight/workflow/key_guess.hpp"

namespace sidelight {

std::string SpelledKey::describe() const {
  if (!key || !round_key) return {};
  if (key->find_first_not_of('?') == std::string::npos) return *round_key + " (last round key)";
  if (!confirmed) return *key;
  return *key +
         (*confirmed ? " (confirmed by a plaintext and its ciphertext)" : " (wrong: it does not give the ciphertexts)");
}

void KeyGuess::set(std::size_t byte, std::uint8_t value) {
  bytes_[byte] = value;
  hex_.replace(2 * byte, 2, aes::to_hex({&value, 1}));
}

SpelledKey KeyGuess::spell(std::size_t key_bytes, const TextPairs& pairs) const {
  // One round key gives the whole cipher key only for AES-128.
  if (hex_.find('?') != std::string::npos || key_bytes != aes::block_bytes)
    return {hex_, round_ == Round::last ? std::string(hex_.size(), '?') : hex_};
  const aes::Block key = round_ == Round::last ? aes::key_from_last_round(bytes_) : bytes_;
  return {hex_, aes::to_hex(key), pairs.fit(key)};
}

}  // namespace sidelight
