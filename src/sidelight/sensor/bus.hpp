#pragma once

#include <chrono>
#include <cstdint>
#include <string>

namespace sidelight::sensor {

// The way to a sensor's registers, whose offsets are in bytes.
class Bus {
 public:
  Bus() = default;
  Bus(const Bus&) = delete;
  Bus& operator=(const Bus&) = delete;
  virtual ~Bus() = default;

  // What errors call it.
  virtual std::string name() const = 0;
  virtual std::uint32_t read(std::uint32_t offset) = 0;
  virtual void write(std::uint32_t offset, std::uint32_t value) = 0;
  virtual bool is_simulated() const { return false; }
  // The time by which the driver gives up waiting.
  virtual std::chrono::nanoseconds now() = 0;
};

}  // namespace sidelight::sensor
