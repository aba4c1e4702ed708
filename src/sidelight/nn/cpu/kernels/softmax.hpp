#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace sidelight::nn::cpu {

// out[rows][classes] = the logarithms of the softmax of each row.
void log_softmax(const float* logits, std::size_t rows, std::size_t classes, float* out);

// Both return the summed loss of the rows, each weighted by its class, and write the gradient of its mean with respect
// to the logits.
double cross_entropy(const float* logits, std::span<const std::uint8_t> labels, std::span<const float> class_weights,
                     float* gradient);
double ranking_loss(const float* logits, std::span<const std::uint8_t> labels, std::span<const float> class_weights,
                    float* gradient);

}  // namespace sidelight::nn::cpu
