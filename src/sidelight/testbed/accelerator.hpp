#pragma once

#include <array>

#include "sidelight/testbed/images.hpp"
#include "sidelight/testbed/integer_network.hpp"

// A model of NVDLA's nv_small: exact int8 inference, with the bits that toggle at each clock. docs/testbed.md gives the
// order of its work.
namespace sidelight::testbed {

// The parts of the accelerator, which lie at different distances from a sensor.
enum Unit : std::uint8_t { multipliers, accumulators, memory_port, post_processor };
inline constexpr std::size_t unit_count = 4;

struct Activity {
  // For each unit, at each clock.
  std::array<std::vector<std::uint16_t>, unit_count> toggles;

  std::size_t clocks() const { return toggles.front().size(); }
};

struct LayerOutput {
  Activations values;
  // The largest size that had to be requantised, from which calibration finds the layer's scale.
  std::int64_t peak = 0;
};

// Adds the layer's clocks to the end of `activity`. Their number does not depend on the input or the weights.
LayerOutput run_layer(const IntegerLayer& layer, const Activations& input, Activity& activity);

// Replaces `activity`, and returns the logits.
Activations run_network(const IntegerNetwork& network, Image image, Activity& activity);

// The first of the largest logits.
std::uint8_t class_of(const Activations& logits);
std::uint8_t classify(const IntegerNetwork& network, Image image);

// The clocks that run_network() takes, from the layers' shapes alone.
std::size_t count_clocks(const IntegerNetwork& network);

}  // namespace sidelight::testbed
