#pragma once

#include "sidelight/testbed/victim.hpp"

// Detectors of adversarial inputs that need the input and the victim, with which UniGuard compares itself. Each gives a
// score for every image, which is higher for a likelier attack.
namespace sidelight::testbed {

// Xu, Evans and Qi (2018), with their squeezers for MNIST: how far the victim's probabilities move, in L1, when the
// image is cut to one bit or to medians of 2 × 2.
std::vector<double> feature_squeezing(const Victim& victim, const Images& images);

// Feinman et al. (2017): less the log of a Gaussian kernel density in the last hidden layer, over those of the
// `reference` images that have the class that the victim chose.
std::vector<double> kernel_density(const Victim& victim, const Images& images, const Images& reference);

}  // namespace sidelight::testbed
