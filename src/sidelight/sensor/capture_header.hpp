#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace sidelight::sensor {

static_assert(std::endian::native == std::endian::little, "captures are written as they lie in memory");

// What comes before the words of a capture. Reading number n, counting lost ones, began n × period clocks after the
// first.
struct CaptureHeader {
  std::array<char, 8> signature{'S', 'L', 'S', 'E', 'N', 'S', 'O', 'R'};
  std::uint32_t format_version = 1;
  std::uint32_t clock_hertz = 0;
  std::uint32_t period = 0;
  std::uint32_t average = 0;
  std::uint32_t sensors = 0;
  std::uint32_t taps = 0;
  std::uint32_t simulated = 0;
  // As in each sensor's register.
  std::array<std::uint8_t, 32> delays{};
};

}  // namespace sidelight::sensor
