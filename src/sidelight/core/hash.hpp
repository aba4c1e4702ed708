#pragma once

#include <cstdint>
#include <string_view>

namespace sidelight {

// FNV-1a, a whole value at a time. Models store such hashes, so the recipe is part of their format.
class Hash {
 public:
  void add(std::uint64_t value) { value_ = (value_ ^ value) * 0x100000001B3U; }
  std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0xCBF29CE484222325U;
};

inline std::uint64_t hash_of(std::string_view text) {
  Hash hash;
  for (const unsigned char byte : text) hash.add(byte);
  return hash.value();
}

}  // namespace sidelight
