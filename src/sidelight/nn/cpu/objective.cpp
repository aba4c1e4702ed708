#include "sidelight/nn/cpu/objective.hpp"

#include <utility>

#include "sidelight/core/random.hpp"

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
    for (const Move& move : shuffles_of(labels.size())) shares[move.to * stride + labels[move.from]] += move.share;
  }
  return {shares, stride};
}

// A batch comes in random order, so the same shuffles are as good as fresh ones for every batch of its size.
const std::vector<Objective::Move>& Objective::shuffles_of(std::size_t rows) {
  constexpr std::size_t shuffles = 100;
  std::vector<Move>& moves = shuffles_[rows];
  if (!moves.empty()) return moves;
  Random random(seed_, Stream::label_shuffles);
  std::map<std::pair<std::uint16_t, std::uint16_t>, float> shares;
  for (std::size_t i = 0; i < shuffles; ++i) {
    const std::vector<std::uint32_t> order = random.permutation(rows);
    for (std::size_t row = 0; row < rows; ++row) shares[{order[row], row}] += 1.0F / shuffles;
  }
  for (const auto& [rows_joined, share] : shares) moves.push_back({rows_joined.first, rows_joined.second, share});
  return moves;
}

}  // namespace sidelight::nn::cpu
