#pragma once

#include "sidelight/core/random.hpp"
#include "sidelight/testbed/images.hpp"

// What happens to honest images. A detector that never sees these learns only that a background is not black.
namespace sidelight::testbed {

// Gaussian, with a deviation of 0.4 to 1 pixel.
Pixels blur(Image image, nn::Shape shape, Random& random);

// Scales the image by 0.6 to 1.2 and, half of the time, lifts its black by up to 30.
Pixels change_contrast(Image image, Random& random);

// The changes that an attack made to `source`, dealt at random among pixels of similar brightness. That keeps their
// norm, nearly, and the count of non-zero pixels, exactly, but not their aim.
Pixels matched_noise(Image source, Image attacked, Random& random);

}  // namespace sidelight::testbed
