#pragma once

#include <vector>

#include "sidelight/sensor/driver.hpp"

namespace sidelight::sensor {

struct Calibrated {
  Delay delay;
  double mean_count = 0;
};

// Tries every coarse and fine setting, and gives each sensor the one that puts the clock's rising edge nearest the
// middle of its taps. The accelerator should be idle. Throws if that leaves a sensor within an eighth of either end.
std::vector<Calibrated> calibrate(Driver& driver, std::size_t readings = 128);

}  // namespace sidelight::sensor
