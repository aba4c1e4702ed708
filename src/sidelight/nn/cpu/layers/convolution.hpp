#pragma once

#include "sidelight/nn/cpu/stage.hpp"

namespace sidelight::nn::cpu {

// On oneDNN, for layers with many weights.
std::unique_ptr<Stage> make_wide_convolution(const Setup& setup);

}  // namespace sidelight::nn::cpu
