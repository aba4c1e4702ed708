#include "sidelight/nn/cpu/objective.hpp"

#include <utility>

namespace sidelight::nn::cpu {

Objective::Objective(Loss loss, std::size_t classes, std::vector<float> class_weights, std::uint64_t seed)
    : loss_(loss), classes_(classes), class_weights_(std::move(class_weights)), seed_(seed) {
  class_weights_.resize(classes, 1);
}

double Objective::operator()(const float* logits, std::span<const std::uint8_t> labels, float* gradient) {
  if (loss_ == Loss::ranking) return ranking_loss(logits, labels, class_weights_, gradient);
  const double plain = cross_entropy(logits, labels, class_weights_, gradient);
  return is_cer(loss_) ? cross_entropy_ratio(logits, labels, classes_, shuffled(labels), plain, gradient) : plain;
}

ShuffledLabels Objective::shuffled(std::span<const std::uint8_t> labels) {
  const std::size_t stride = loss_ == Loss::cer ? 0 : classes_;
  shares_.assign(stride == 0 ? classes_ : labels.size() * stride, 0);
  float* shares = shares_.data();
  if (stride == 0) {
    for (const std::uint8_t label : labels) shares[label] += 1.0F / labels.size();
  } else {
    std::vector<LabelMove>& moves = shuffles_[labels.size()];
    if (moves.empty()) moves = label_shuffles(labels.size(), seed_);
    for (const LabelMove& move : moves) shares[move.to * stride + labels[move.from]] += move.share;
  }
  return {shares, stride};
}

}  // namespace sidelight::nn::cpu
