#pragma once

#include <memory>

#include "sidelight/traces/alignment/alignment.hpp"

namespace sidelight {

// Traces in an alignment's units, before they are aligned.
struct AlignmentBatch {
  explicit AlignmentBatch(Matrix rows);

  // Each less its own mean.
  Matrix traces;
  Eigen::ArrayXf mean;
  // For each sample, the sum of the squares about the mean.
  Eigen::ArrayXf scatter;
};

// A batch aligned once, and what that left.
class AlignmentRound {
 public:
  // Unless it must keep its place, the new reference lies in the middle of the traces, where most of them cover it.
  AlignmentRound(std::shared_ptr<const AlignmentBatch> batch, const Alignment& alignment, bool keeps_place,
                 int threads);

  const Eigen::ArrayXf& reference() const { return reference_; }
  float noise() const { return std::max(scatter_.sum() / cover_.sum(), 1e-9F); }
  // Of the same traces as they were.
  double variance_left() const { return noise() / (batch_->scatter.sum() / batch_->traces.size()); }
  double ambiguous_share() const { return ambiguous_share_; }
  std::vector<int> first_shifts() const;
  // From the new reference; zero where nothing was recorded.
  Matrix residuals(Eigen::Index most_rows) const;

  // In nats for each trace, under normal noise with a variance for each sample. A loud stretch counts no more than a
  // quiet one.
  double gain() const;
  // A hum with a phase of its own can draw the shifts to itself. That quiets a few frequencies, and makes all the
  // others louder.
  bool follows_hum() const;

 private:
  template <typename Visit>
  void each_stretch(Eigen::Index row, Columns within, Visit visit) const;

  std::shared_ptr<const AlignmentBatch> batch_;
  // The samples that move together.
  Eigen::Index stretch_;
  // [trace][stretch]
  std::vector<std::vector<int>> shifts_;
  double ambiguous_share_ = 0;
  Eigen::ArrayXf reference_;
  Eigen::ArrayXf scatter_;
  // For each sample, how many aligned traces have it.
  Eigen::ArrayXf cover_;
};

}  // namespace sidelight
