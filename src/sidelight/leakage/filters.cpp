#include "sidelight/leakage/filters.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

namespace sidelight {
namespace {

constexpr Eigen::Index most_directions = 12;
// The sums are floats, whose rounding a lighter penalty would not cover.
constexpr double lightest_penalty = 1e-4;
// A direction after the first counts only if it is this many standard errors from chance.
constexpr double least_significance = 4;

template <typename Pick>
Matrix sum_without(std::size_t left_out, Pick pick) {
  Matrix sum = pick(left_out == 0 ? 1 : 0);
  for (std::size_t fold = left_out == 0 ? 2 : 1; fold < folds; ++fold) {
    if (fold != left_out) sum += pick(fold);
  }
  return sum;
}

Eigen::ArrayXf running_mean(const Eigen::ArrayXf& values, Eigen::Index half_width) {
  std::vector<double> sums(values.size() + 1);
  std::inclusive_scan(values.begin(), values.end(), sums.begin() + 1, std::plus(), 0.0);
  return Eigen::ArrayXf::NullaryExpr(values.size(), [&](Eigen::Index i) -> float {
    const Eigen::Index first = std::max<Eigen::Index>(i - half_width, 0);
    const Eigen::Index last = std::min(i + half_width + 1, values.size());
    return (sums[last] - sums[first]) / (last - first);
  });
}

// A regression on some of the features, with their places in the sums.
struct Solution {
  std::vector<std::uint32_t> places;
  std::vector<std::uint32_t> features;
  Filters filters;

  Filters spread(Eigen::Index width, std::span<const double> deviations) const {
    const Eigen::Index count = std::min(std::ssize(deviations), filters.weights.rows());
    Filters all{Matrix::Zero(deviations.size(), width), Matrix::Zero(deviations.size(), filters.mixes.cols())};
    all.mixes.topRows(count) = filters.mixes.topRows(count);
    for (Eigen::Index r = 0; r < count; ++r) all.weights.row(r)(features) = filters.weights.row(r) / deviations[r];
    return all;
  }
};

// Picks the features, and returns the penalty of each.
Eigen::VectorXd choose(const FeatureSums& sums, const ResponseSums& response, const Expectation& expectation,
                       std::size_t left_out, double traces, Solution& solution) {
  std::vector<std::uint32_t>& places = solution.places;
  if (left_out < folds) places = sums.admitted[left_out];
  if (places.empty()) {
    places.resize(sums.features.size());
    std::iota(places.begin(), places.end(), 0);
  }
  const std::size_t count = std::min(expectation.features, places.size());
  Eigen::VectorXd penalties = Eigen::VectorXd::Constant(count, expectation.penalty);
  if (expectation.smoothing >= 0) {
    const Eigen::ArrayXf promised = promise(response, left_out, traces, expectation.smoothing);
    const auto promise_at = [&](std::uint32_t place) { return promised[sums.features[place]]; };
    std::ranges::partial_sort(places, places.begin() + count, std::greater(), promise_at);
    // A weight's prior variance is its feature's squared correlation, less what chance gives.
    for (std::size_t i = 0; i < count; ++i) penalties[i] /= std::max(traces * promise_at(places[i]) - 1, 0.1);
  }
  places.resize(count);
  for (const std::uint32_t place : places) solution.features.push_back(sums.features[place]);
  return penalties.cwiseMax(lightest_penalty);
}

Solution solve(const FeatureSums& sums, const ResponseSums& response, const Expectation& expectation,
               std::size_t left_out) {
  const double traces =
      std::reduce(sums.traces.begin(), sums.traces.end()) - (left_out < folds ? sums.traces[left_out] : 0);
  Solution solution;
  const Eigen::VectorXd penalties = choose(sums, response, expectation, left_out, traces, solution);
  const auto mean_of = [&](const ByFold<Matrix>& all, const auto& rows, const auto& columns) -> Eigen::MatrixXd {
    return sum_without(left_out, [&](std::size_t fold) { return all[fold](rows, columns); }).template cast<double>() /
           traces;
  };
  const Eigen::MatrixXd covariance = mean_of(sums.products, solution.places, solution.places);
  Eigen::MatrixXd signal = mean_of(response.with_features, solution.features, Eigen::placeholders::all);
  if (expectation.borrowed > 0) {
    signal +=
        expectation.borrowed * (mean_of(*response.of_all_bytes, solution.features, Eigen::placeholders::all) - signal);
  }
  const Eigen::LLT<Eigen::MatrixXd> factors(covariance + Eigen::MatrixXd(penalties.asDiagonal()));
  if (factors.info() != Eigen::Success) signal.setZero();
  // Reduced-rank regression, which for a basis of classes is linear discriminant analysis.
  const Eigen::MatrixXd whitened = factors.info() == Eigen::Success ? factors.matrixL().solve(signal) : signal;
  Matrix& mixes = solution.filters.mixes;
  mixes = signal.cols() == 1
              ? Matrix::Ones(1, 1)
              : principal_components(whitened.cast<float>(),
                                     std::min({signal.rows(), signal.cols(), 2 * most_directions}), 0, 1);
  mixes.conservativeResize(std::min(mixes.rows(), most_directions), Eigen::NoChange);
  Eigen::MatrixXd weights = whitened * mixes.transpose().cast<double>();
  if (factors.info() == Eigen::Success) factors.matrixU().solveInPlace(weights);
  for (auto direction : weights.colwise())
    direction /= std::sqrt(std::max(direction.dot(covariance * direction), 1e-30));
  solution.filters.weights = weights.transpose().cast<float>();
  return solution;
}

}  // namespace

Eigen::ArrayXf promise(const ResponseSums& response, std::size_t left_out, double traces, int smoothing) {
  const Matrix sums =
      sum_without(left_out, [&](std::size_t fold) -> const Matrix& { return response.with_features[fold]; });
  const Eigen::ArrayXf squares = sums.rowwise().squaredNorm() / (traces * traces * sums.cols());
  return smoothing == 0 ? squares : running_mean(running_mean(squares, smoothing), smoothing);
}

FilterFit cross_validate(const FeatureSums& features, const ResponseSums& response, const Expectation& expectation) {
  // For each direction: its products with its function, with itself, and its function's with itself.
  Eigen::Array3Xd sums = Eigen::Array3Xd::Zero(3, most_directions);
  Solution solution;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    solution = solve(features, response, expectation, fold);
    const Matrix products = features.products[fold](solution.places, solution.places);
    const Matrix with_features = response.with_features[fold](solution.features, Eigen::placeholders::all);
    for (Eigen::Index r = 0; r < solution.filters.weights.rows(); ++r) {
      const Eigen::VectorXf weights = solution.filters.weights.row(r);
      const Eigen::VectorXf mix = solution.filters.mixes.row(r);
      sums.col(r) += Eigen::Array3d(weights.dot(with_features * mix), weights.dot(products * weights),
                                    mix.dot(response.with_itself[fold] * mix));
    }
  }
  const double traces = std::reduce(features.traces.begin(), features.traces.end());
  FilterFit fit;
  for (const auto& own : sums.colwise()) {
    const double correlation = own[1] > 0 && own[2] > 1e-6 * traces ? own[0] / std::sqrt(own[1] * own[2]) : 0;
    const Strength strength = Strength::of_correlation(correlation, traces);
    if (!fit.correlations.empty() && strength.significance < least_significance) break;
    fit.strength = {fit.strength.bits + strength.bits,
                    std::max(fit.correlations.empty() ? -HUGE_VAL : fit.strength.significance, strength.significance)};
    fit.correlations.push_back(correlation);
    fit.deviations.push_back(own[1] > 0 ? std::sqrt(own[1] / traces) : 1);
  }
  fit.without_validation = solution.spread(response.with_features.front().rows(), fit.deviations);
  return fit;
}

Filters final_filters(const FeatureSums& features, const ResponseSums& response, const Expectation& expectation,
                      const FilterFit& fit) {
  return solve(features, response, expectation, folds).spread(response.with_features.front().rows(), fit.deviations);
}

}  // namespace sidelight
