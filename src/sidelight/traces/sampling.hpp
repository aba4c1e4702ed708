#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace sidelight {

// How a sensor's readings were taken. Zero stands for what is not known.
struct Sampling {
  double readings_per_second = 0;
  // The sample clocks that each reading adds up, and the most that it can be.
  std::size_t average = 0;
  std::size_t full_scale = 0;
  // The sample of every trace at which the trigger rose.
  std::optional<std::size_t> trigger_at{};
  // The sensor's calibration, as text.
  std::string delays{};
};

}  // namespace sidelight
