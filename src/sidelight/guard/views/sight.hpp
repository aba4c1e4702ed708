#pragma once

#include <span>

#include "sidelight/nn/cpu/engine.hpp"

// A view turns a trace into a network's input. Each has:
//   shape()                                  that of the input
//   look(sight, out)                         writes the input
//   attribute(sight, sensitivity, relevance) adds to each sample its part in what the network made of the input
namespace sidelight::guard {

// One trace, as views are shown it.
struct Sight {
  std::span<const float> raw;
  // Without its offset and ripple.
  std::span<const float> clean;
  // Sample i of an enrolled victim's template is sample i + shift of this trace.
  std::ptrdiff_t shift = 0;
};

}  // namespace sidelight::guard
