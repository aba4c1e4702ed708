#pragma once

#include "sidelight/core/random.hpp"
#include "sidelight/nn/plan.hpp"

namespace sidelight::testbed {

// A network from UniGuard's menu, of 2 to 18 layers with its ReLUs, output layer and softmax, whose inference takes at
// most `clocks`. Throws if even the smallest takes longer.
nn::Network draw_architecture(nn::Shape image, std::size_t classes, std::size_t clocks, Random& random);

// The clocks of one inference. Throws if the accelerator lacks one of the layers.
std::size_t inference_clocks(const nn::Plan& plan);

}  // namespace sidelight::testbed
