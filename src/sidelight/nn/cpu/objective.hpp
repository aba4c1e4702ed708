#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "sidelight/nn/cpu/kernels/softmax.hpp"
#include "sidelight/nn/label_shuffles.hpp"
#include "sidelight/nn/loss.hpp"

namespace sidelight::nn::cpu {

// A loss on one batch, with its gradient.
class Objective {
 public:
  // `class_weights` is empty for none; CER takes none.
  Objective(Loss loss, std::size_t classes, std::vector<float> class_weights, std::uint64_t seed);

  // Returns the loss times the number of rows, and writes its gradient with respect to the logits.
  double operator()(const float* logits, std::span<const std::uint8_t> labels, float* gradient);

 private:
  ShuffledLabels shuffled(std::span<const std::uint8_t> labels);

  Loss loss_;
  std::size_t classes_;
  std::vector<float> class_weights_;
  std::uint64_t seed_;
  std::vector<float> shares_;
  std::map<std::size_t, std::vector<LabelMove>> shuffles_;
};

}  // namespace sidelight::nn::cpu
