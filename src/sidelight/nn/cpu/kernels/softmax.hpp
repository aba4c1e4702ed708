#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sidelight::nn::cpu {

// out[rows][classes] = the logarithms of the softmax of each row.
void log_softmax(const float* logits, std::size_t rows, std::size_t classes, float* out);

// Returns the summed cross entropy of the rows, and writes the gradient of its mean with respect to the logits.
double cross_entropy(const float* logits, std::span<const std::uint8_t> labels, std::size_t classes, float* gradient);

}  // namespace sidelight::nn::cpu
