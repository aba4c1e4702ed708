#include "sidelight/leakage/curvature.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <numbers>
#include <numeric>

#include "sidelight/core/parallel.hpp"

namespace sidelight {
namespace {

constexpr Eigen::Index most_curved_directions = 8;
constexpr std::size_t most_samples_tried = 1024;
constexpr std::size_t most_samples_kept = 24;
// In standard deviations. Products would let a few far values decide everything.
constexpr float farthest = 5;

// For each hypothesis: the sums of the response times the products of the features that `pick` gives, by fold.
template <typename Pick>
std::vector<ByFold<Matrix>> weighted_products(Features& features, Encryptions encryptions,
                                              std::span<const Hypothesis> hypotheses, bool merge_training,
                                              const Runtime& runtime, Pick pick) {
  std::vector<Response> responses;
  responses.reserve(hypotheses.size());
  for (const Hypothesis& hypothesis : hypotheses) responses.emplace_back(encryptions, hypothesis, Basis::weight);
  std::vector<ByFold<Matrix>> sums(hypotheses.size());
  features.each_block([&](std::size_t fold, std::size_t first, const Matrix& rows) {
    if (merge_training && fold == folds - 1) return;
    const Matrix values = pick(rows).cwiseMax(-farthest).cwiseMin(farthest);
    parallel_for(runtime.threads, sums.size(), [&](std::size_t i) {
      const Eigen::VectorXf response = responses[i].values(first, rows.rows());
      const Matrix own =
          product(values, response.asDiagonal() * values, Transpose::first, sums.size() == 1 ? runtime.threads : 1);
      Matrix& sum = sums[i][merge_training ? 0 : fold];
      sum = sum.size() == 0 ? own : sum + own;
    });
  });
  return sums;
}

struct Bends {
  // [component][direction], the sharpest first.
  Eigen::MatrixXf directions;
  Eigen::VectorXf sharpness;
};

// The two sharpest, and any others that chance would not give (Wigner's semicircle ends at 2 √(size / traces)).
Bends bends_of(const ByFold<Matrix>& sums, std::size_t left_out, Eigen::Index size, double traces) {
  Eigen::MatrixXf mean = Eigen::MatrixXf::Zero(size, size);
  for (std::size_t fold = 0; fold < folds; ++fold) {
    if (fold != left_out) mean += sums[fold].topLeftCorner(size, size) / traces;
  }
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXf> solver(mean);
  const auto sharpness = [&](Eigen::Index i) { return std::abs(solver.eigenvalues()[i]); };
  std::vector<Eigen::Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), sharpness);
  const auto clear =
      std::ranges::count_if(order, [&](Eigen::Index i) { return sharpness(i) > 2.3 * std::sqrt(size / traces); });
  order.resize(std::min(std::clamp<Eigen::Index>(clear, 2, most_curved_directions), size));
  return {solver.eigenvectors()(Eigen::placeholders::all, order), solver.eigenvalues()(order)};
}

Strength cross_validate(const Features& features, const ByFold<Matrix>& sums, Eigen::Index size) {
  double total = 0;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const Bends bends = bends_of(sums, fold, size, features.traces() - features.traces_in(fold));
    const Eigen::VectorXf found =
        (bends.directions.transpose() * sums[fold].topLeftCorner(size, size) * bends.directions).diagonal();
    // The square of a normal value has a variance of 2.
    total += found.dot(bends.sharpness.normalized()) / std::numbers::sqrt2;
  }
  return Strength::of_correlation(total / features.traces(), features.traces());
}

std::vector<std::uint32_t> loudest_samples(const Standardisation& standardisation) {
  std::vector<std::uint32_t> samples(standardisation.samples());
  std::iota(samples.begin(), samples.end(), 0);
  std::erase_if(samples, [&](std::uint32_t i) { return standardisation.scale()[i] == 0; });
  std::ranges::stable_sort(samples, {}, [&](std::uint32_t i) { return standardisation.scale()[i]; });
  samples.resize(std::min(samples.size(), most_samples_tried));
  std::ranges::sort(samples);
  return samples;
}

std::vector<std::uint32_t> paired_samples(Matrix sums, std::span<const std::uint32_t> samples, double traces) {
  sums.diagonal() /= std::numbers::sqrt2_v<float>;
  const Eigen::VectorXf significance = sums.cwiseAbs().rowwise().maxCoeff() / std::sqrt(traces);
  // About the largest that so many pairs give by chance.
  const double bar = std::sqrt(4 * std::log(samples.size()) + 3);
  std::vector<std::uint32_t> places(samples.size());
  std::iota(places.begin(), places.end(), 0);
  std::erase_if(places, [&](std::uint32_t place) { return significance[place] < bar; });
  std::ranges::stable_sort(places, std::greater(), [&](std::uint32_t place) { return significance[place]; });
  places.resize(std::min(places.size(), most_samples_kept));
  for (std::uint32_t& place : places) place = samples[place];
  return places;
}

}  // namespace

std::vector<Curvature> find_curvature(Features& components, Encryptions encryptions,
                                      std::span<const Hypothesis> hypotheses, std::size_t most_components,
                                      const Runtime& runtime) {
  const Eigen::Index width =
      std::min({most_components, components.width(), std::max<std::size_t>(components.traces() / 40, 16)});
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(width, width);
  for (const Matrix& sums : components.products())
    covariance += sums.topLeftCorner(width, width).cast<double>() / components.traces();
  covariance.diagonal() = covariance.diagonal().array() * 1.0001 + 1e-12;
  // Triangular, so that the first few whitened components are made of the first few components.
  Matrix whitening = Matrix::Zero(width, components.width());
  whitening.leftCols(width) = covariance.llt().matrixL().solve(Eigen::MatrixXd::Identity(width, width)).cast<float>();
  const std::vector<ByFold<Matrix>> sums = weighted_products(
      components, encryptions, hypotheses, false, runtime,
      [&](const Matrix& rows) { return product(rows, whitening, Transpose::second, runtime.threads); });
  std::vector<Curvature> found(hypotheses.size(), {{-HUGE_VAL, 0}, {}});
  parallel_for(runtime.threads, found.size(), [&](std::size_t i) {
    runtime.throw_if_cancelled();
    Eigen::Index best_size = width;
    for (Eigen::Index size = width; size == width || size >= 12; size /= 2) {
      const Strength strength = cross_validate(components, sums[i], size);
      if (strength.bits <= found[i].strength.bits) continue;
      found[i].strength = strength;
      best_size = size;
    }
    const double training = components.traces() - components.traces_in(folds - 1);
    found[i].directions =
        bends_of(sums[i], folds - 1, best_size, training).directions.transpose() * whitening.topRows(best_size);
  });
  return found;
}

std::vector<std::vector<std::uint32_t>> find_pairs(Features& samples, Encryptions encryptions,
                                                   std::span<const Hypothesis> hypotheses, const Runtime& runtime) {
  // Each takes up to 4 MB.
  constexpr std::size_t at_once = 16;
  const std::vector<std::uint32_t> tried = loudest_samples(samples.data().standardisation);
  std::vector<std::vector<std::uint32_t>> found;
  for (std::size_t first = 0; first < hypotheses.size(); first += at_once) {
    const auto some = hypotheses.subspan(first, std::min(at_once, hypotheses.size() - first));
    for (const ByFold<Matrix>& sums :
         weighted_products(samples, encryptions, some, true, runtime,
                           [&](const Matrix& rows) -> Matrix { return rows(Eigen::placeholders::all, tried); })) {
      found.push_back(paired_samples(sums.front(), tried, samples.traces() - samples.traces_in(folds - 1)));
    }
  }
  return found;
}

}  // namespace sidelight
