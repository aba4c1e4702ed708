#include "sidelight/nn/weighing.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numeric>

#include "sidelight/nn/cpu/kernels/softmax.hpp"
#include "sidelight/numeric/moments.hpp"

namespace sidelight::nn {
namespace {

constexpr double lowest_weight = 0.02;
constexpr double highest_weight = 1.5;

std::size_t count_heard(std::span<const double> weights) { return weights.size() - std::ranges::count(weights, 0); }

double total_loss(std::span<const Matrix> evidence, std::span<const double> weights, const Hearing& hearing) {
  const std::vector<double> all = losses(evidence, weights, hearing);
  return std::reduce(all.begin(), all.end());
}

// The loss is convex in the weights, so each can be set in turn.
void refit(std::span<const Matrix> evidence, std::vector<double>& weights, const Hearing& hearing, double lowest,
           double highest) {
  for (int pass = 0; pass < (count_heard(weights) > 1 ? 4 : 1); ++pass) {
    for (double& weight : weights) {
      if (weight == 0) continue;
      const auto loss_at = [&](double value) {
        weight = value;
        return total_loss(evidence, weights, hearing);
      };
      weight = boost::math::tools::brent_find_minima(loss_at, lowest, highest, 10).first;
    }
  }
}

bool is_clearly_better(std::span<const Matrix> evidence, std::span<const double> weights, std::span<const double> than,
                       const Hearing& hearing) {
  std::vector<double> gains = losses(evidence, than, hearing);
  std::ranges::transform(gains, losses(evidence, weights, hearing), gains.begin(), std::minus());
  const auto [mean, variance] = sample_moments(gains);
  return mean > 2 * std::sqrt(variance / gains.size());
}

}  // namespace

Matrix add_up(std::span<const Matrix> evidence, std::span<const double> weights,
              std::span<const double> starting_odds) {
  const Eigen::RowVectorXf start =
      Eigen::RowVectorXd::Map(starting_odds.data(), std::ssize(starting_odds)).cast<float>();
  Matrix log_probabilities(evidence.front().rows(), start.cols());
  Matrix odds;
  // Few enough rows to stay in the cache.
  constexpr Eigen::Index block = 128;
  for (Eigen::Index first = 0; first < log_probabilities.rows(); first += block) {
    odds.resize(std::min(block, log_probabilities.rows() - first), start.cols());
    odds.rowwise() = start;
    for (std::size_t i = 0; i < evidence.size(); ++i) {
      if (weights[i] != 0) odds += static_cast<float>(weights[i]) * evidence[i].middleRows(first, odds.rows());
    }
    cpu::log_softmax(odds.data(), odds.rows(), odds.cols(), &log_probabilities(first, 0));
  }
  return log_probabilities;
}

std::vector<double> losses(std::span<const Matrix> evidence, std::span<const double> weights, const Hearing& hearing) {
  std::vector<double> counts(hearing.starting_odds.size(), hearing.balanced ? 0 : 1);
  if (hearing.balanced) {
    for (const std::uint8_t c : hearing.classes) ++counts[c];
  }
  const Matrix log_probabilities = add_up(evidence, weights, hearing.starting_odds);
  std::vector<double> all(hearing.classes.size());
  for (std::size_t trace = 0; trace < all.size(); ++trace) {
    const std::uint8_t truth = hearing.classes[trace];
    double loss = -log_probabilities(trace, truth);
    // So close to certainty a float holds nothing, and the other classes' probabilities tell which model is surer.
    if (loss < 1e-4) {
      loss = 0;
      for (std::size_t c = 0; c < counts.size(); ++c) loss += c == truth ? 0 : std::exp(log_probabilities(trace, c));
    }
    all[trace] = loss / counts[truth];
  }
  return all;
}

double best_weight(const Matrix& evidence, const Hearing& hearing, double lowest, double highest) {
  std::vector<double> weights{1};
  refit({&evidence, 1}, weights, hearing, lowest, highest);
  return weights.front();
}

std::vector<double> weigh(std::span<const Matrix> evidence, const Hearing& hearing, std::vector<double> seated) {
  seated.resize(evidence.size());
  // A newcomer must not get the credit for calibrating those that are there.
  std::vector<double> calibrated = seated;
  if (count_heard(seated) < seated.size()) refit(evidence, calibrated, hearing, lowest_weight, highest_weight);
  while (count_heard(seated) < seated.size()) {
    std::vector<std::vector<double>> trials;
    for (std::size_t i = 0; i < seated.size(); ++i) {
      if (seated[i] > 0) continue;
      std::vector<double>& trial = trials.emplace_back(seated);
      trial[i] = 1;
      refit(evidence, trial, hearing, lowest_weight, highest_weight);
    }
    const auto best = std::ranges::min_element(
        trials, {}, [&](const std::vector<double>& trial) { return total_loss(evidence, trial, hearing); });
    if (count_heard(seated) > 0 && !is_clearly_better(evidence, *best, calibrated, hearing)) break;
    seated = calibrated = *best;
  }
  return seated;
}

}  // namespace sidelight::nn
