#pragma once

#include <cstdint>

namespace sidelight::sensor {

struct BitField {
  unsigned lowest;
  unsigned width;

  constexpr std::uint32_t largest() const { return UINT32_MAX >> (32 - width); }
  constexpr std::uint32_t in(std::uint32_t word) const { return word >> lowest & largest(); }
  constexpr std::uint32_t of(std::uint32_t value) const { return (value & largest()) << lowest; }
};

}  // namespace sidelight::sensor
