#pragma once

#include "sidelight/core/random.hpp"
#include "sidelight/testbed/images.hpp"

namespace sidelight::testbed {

// Digits of 28 × 28 pixels, each slanted, scaled and shaken in its own way. They stand in for MNIST where it is absent.
Images draw_digits(std::size_t count);

// One random stroke that wanders over a whole image.
Pixels draw_scribble(nn::Shape shape, Random& random);

}  // namespace sidelight::testbed
