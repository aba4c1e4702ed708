#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "sidelight/sensor/driver.hpp"

namespace sidelight::sensor {

// A million readings a second at the usual clock, which polling can carry.
inline constexpr std::uint32_t polled_period = 143;

struct Recording {
  std::uint64_t readings = 0;
  std::uint64_t lost = 0;

  // What to do about lost readings; empty if there were none.
  std::string advice() const;
};

// Starts a calibrated sensor, and hands over a capture in pieces until it has so many readings or `put` returns false.
Recording record(Driver& driver, const Settings& settings, std::uint64_t readings,
                 const std::function<bool(std::span<const std::byte>)>& put);

}  // namespace sidelight::sensor
