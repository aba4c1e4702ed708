#pragma once

#include "sidelight/sensor/bus.hpp"

namespace sidelight::sensor {

// A Linux UIO device, such as /dev/uio0. It is locked, since two readers would each get some of the words.
class Uio final : public Bus {
 public:
  explicit Uio(std::string path);
  ~Uio() override;

  std::string name() const override { return path_; }
  std::uint32_t read(std::uint32_t offset) override { return registers_[offset / 4]; }
  void write(std::uint32_t offset, std::uint32_t value) override { registers_[offset / 4] = value; }
  std::chrono::nanoseconds now() override { return std::chrono::steady_clock::now().time_since_epoch(); }

 private:
  std::string path_;
  int descriptor_;
  volatile std::uint32_t* registers_ = nullptr;
};

}  // namespace sidelight::sensor
