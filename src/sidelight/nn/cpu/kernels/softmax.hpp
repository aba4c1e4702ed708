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

// For each row, how often each class is its label when the labels are shuffled. With a stride of 0 all rows are alike.
struct ShuffledLabels {
  const float* shares;
  std::size_t stride;
};

// Turns the summed cross entropy and its gradient, as above, into those of CER.
double cross_entropy_ratio(const float* logits, std::span<const std::uint8_t> labels, std::size_t classes,
                           ShuffledLabels shuffled, double cross_entropy, float* gradient);

}  // namespace sidelight::nn::cpu
