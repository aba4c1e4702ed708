#pragma once

#include "sidelight/testbed/classifier.hpp"

// Untargeted attacks on a victim's floating-point network, with the settings of UniGuard's Table 1. Each returns the
// changed images one after another.
namespace sidelight::testbed {

// Goodfellow et al. (2015): one step of 0.5 along the sign of the loss's gradient.
Pixels fgsm(const Classifier& victim, const Images& sources);

// Madry et al. (2018) in L2: steps of 8/255, within 0.5 of the source.
Pixels pgd(const Classifier& victim, const Images& sources);

// Carlini and Wagner (2017) in L2, with their objective f6 and a search for its weight. An image for which no weight
// succeeds is left as the last try made it.
Pixels carlini_wagner(const Classifier& victim, const Images& sources);

// Moosavi-Dezfooli et al. (2016): steps to the nearest linearised boundary, and 2% past it. Like the attack before, it
// aims for a margin of one logit.
Pixels deepfool(const Classifier& victim, const Images& sources);

}  // namespace sidelight::testbed
