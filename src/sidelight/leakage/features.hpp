#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "sidelight/nn/training.hpp"
#include "sidelight/numeric/matrix.hpp"

namespace sidelight {

// Four quarters of the training traces, then the validation traces.
inline constexpr std::size_t folds = 5;
template <typename T>
using ByFold = std::array<T, folds>;

// Profiling traces, or linear functions of them, as templates and networks learn from them.
class Features {
 public:
  // `from_samples` is [feature][standardised sample]; empty if the features are the samples.
  Features(nn::TrainingData data, const Runtime& runtime, Matrix from_samples = {});

  nn::TrainingData& data() { return *data_; }
  std::size_t width() const { return data_->standardisation.samples(); }
  std::size_t traces() const { return start_of(folds); }
  std::size_t traces_in(std::size_t fold) const { return start_of(fold + 1) - start_of(fold); }
  bool are_samples() const { return from_samples_.size() == 0; }
  // Turns weights on the features, one set in each row, into weights on the standardised samples.
  Matrix on_samples(const Matrix& weights) const;

  // Calls visit(fold, first trace, standardised rows) for every trace, in order.
  using Visitor = std::function<void(std::size_t fold, std::size_t first, const Matrix& rows)>;
  void each_block(const Visitor& visit);

  // Each fold's sums of the products of these features with each other. Those of all features are kept.
  const ByFold<Matrix>& products();
  ByFold<Matrix> products(std::span<const std::uint32_t> chosen);

  // New features for each matrix of weights, made in one pass. They keep the scale that the weights give them.
  std::vector<Features> project(std::span<const Matrix> weights, const Runtime& runtime);
  // The leading principal components, of which there may be fewer.
  Features components(std::size_t count, std::uint64_t seed);
  // The same samples with their loudest components turned down. A wandering offset or a hum can drown a leak in every
  // sample, so that none seems to matter until it is gone. Absent if those components are not most of the traces.
  std::optional<Features> quieted(Features& components) const;
  bool are_quieted() const { return loud_.size() > 0; }
  // The share of the variance that quieting left.
  double variance_left() const { return are_quieted() ? rescale_.cwiseInverse().squaredNorm() / width() : 1; }

 private:
  Matrix quiet(const Matrix& rows, int threads) const;
  std::size_t start_of(std::size_t fold) const;

  std::shared_ptr<nn::TrainingData> data_;
  const Runtime& runtime_;
  Matrix from_samples_;
  // [component][sample]: unit directions, times the root of the share of each that is taken away.
  Matrix loud_;
  Eigen::RowVectorXf rescale_;
  ByFold<Matrix> products_;
};

}  // namespace sidelight
