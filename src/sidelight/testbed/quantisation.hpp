#pragma once

#include "sidelight/testbed/images.hpp"
#include "sidelight/testbed/integer_network.hpp"

namespace sidelight::testbed {

// The accelerator's passes for a plan, without weights. Throws if it has a layer that the accelerator lacks.
IntegerNetwork map_to_accelerator(const nn::Plan& plan);

// Symmetric int8, with one scale for a layer's weights and one for its outputs. The second is set by the largest output
// over the calibration images. The network's input is a pixel over 255.
IntegerNetwork quantise(const nn::Plan& plan, std::span<const float> parameters, const Images& calibration);

}  // namespace sidelight::testbed
