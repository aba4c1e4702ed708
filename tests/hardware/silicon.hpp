#pragma once

#include <functional>
#include <vector>

#include "sidelight/testbed/delay_line.hpp"

namespace sidelight::test {

// What the cells of cells.sv ask about. One exists at a time, since Verilog reaches it through plain functions.
struct Silicon {
  Silicon();
  Silicon(const Silicon&) = delete;
  Silicon& operator=(const Silicon&) = delete;
  ~Silicon();

  std::vector<testbed::Routing> routing;
  double slowing = 1;
  bool resting = false;
  // While set, the delay lines are off, and this gives each sensor's taps for the next clock.
  std::function<std::uint32_t(int sensor)> forced;
};

}  // namespace sidelight::test
