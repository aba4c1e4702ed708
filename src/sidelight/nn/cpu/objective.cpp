#include "sidelight/nn/cpu/objective.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <utility>

#include "sidelight/core/random.hpp"
#include "sidelight/nn/cpu/kernels/softmax.hpp"

namespace sidelight::nn::cpu {

Objective::Objective(Loss loss, std::size_t classes, std::vector<float> class_weights, std::uint64_t seed)
    : loss_(loss), classes_(classes), class_weights_(std::move(class_weights)), seed_(seed) {
  class_weights_.resize(classes, 1);
}

double Objective::operator()(const float* logits, std::span<const std::uint8_t> labels, float* gradient) {
  if (is_cer(loss_)) return cross_entropy_ratio(logits, labels, gradient);
  return (loss_ == Loss::ranking ? ranking_loss : cross_entropy)(logits, labels, class_weights_, gradient);
}

// The two cross entropies share each row's normaliser, so they differ by a term that is linear in the logits.
double Objective::cross_entropy_ratio(const float* logits, std::span<const std::uint8_t> labels, float* gradient) {
  const double rows = labels.size();
  const double of_true = cross_entropy(logits, labels, class_weights_, gradient) / rows;
  fill_surplus(labels);
  const Eigen::Map<const Eigen::VectorXf> surplus(surplus_.data(), std::ssize(surplus_));
  const double linear = surplus.dot(Eigen::Map<const Eigen::VectorXf>(logits, surplus.size())) / rows;
  // Zero only for a batch of one class that is predicted perfectly.
  const double of_shuffled = std::max(of_true - linear, 1e-6);
  const double ratio = of_true / of_shuffled;
  Eigen::Map<Eigen::VectorXf> slope(gradient, surplus.size());
  slope =
      static_cast<float>((1 - ratio) / of_shuffled) * slope + static_cast<float>(ratio / of_shuffled / rows) * surplus;
  return ratio * rows;
}

void Objective::fill_surplus(std::span<const std::uint8_t> labels) {
  surplus_.assign(labels.size() * classes_, 0);
  float* surplus = surplus_.data();
  if (loss_ == Loss::cer) {
    for (const std::uint8_t label : labels) surplus[label] += 1.0F / labels.size();
    for (std::size_t row = 1; row < labels.size(); ++row) std::copy_n(surplus, classes_, surplus + row * classes_);
  } else {
    for (const Move& move : shuffles_of(labels.size())) surplus[move.to * classes_ + labels[move.from]] += move.share;
  }
  for (std::size_t row = 0; row < labels.size(); ++row) surplus[row * classes_ + labels[row]] -= 1;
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
