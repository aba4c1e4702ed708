#pragma once

#include <vector>

#include "sidelight/sensor/driver.hpp"

namespace sidelight::sensor {

struct Calibrated {
  Delay delay;
  double mean_count = 0;
};

// Tries every coarse and fine setting, and gives each sensor the one that puts the clock's rising edge nearest the
// middle of its taps. The accelerator should be idle. Throws if that leaves a sensor within a tap of either end, or
// over a quarter of them within an eighth.
std::vector<Calibrated> calibrate(Driver& driver, std::size_t readings = 128);

// Such as "1:7,0:13". Two calibrations may differ, and so shift the readings, where this sets the same again.
std::string to_text(std::span<const Delay> delays);
void set_delays(Driver& driver, const std::string& text);

}  // namespace sidelight::sensor
