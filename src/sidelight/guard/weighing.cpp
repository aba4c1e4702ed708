#include "sidelight/guard/weighing.hpp"

#include <algorithm>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <numeric>

#include "sidelight/numeric/moments.hpp"

namespace sidelight::guard {
namespace {

constexpr double heaviest = 1.5;

// Each trace's cross entropy.
std::vector<double> losses(std::span<const Evidence> judges, std::span<const double> weights, const Hearing& hearing) {
  std::vector<double> counts(hearing.starting_odds.size());
  for (const std::uint8_t c : hearing.classes) ++counts[c];
  std::vector<double> all;
  for (std::size_t trace = 0; trace < hearing.classes.size(); ++trace) {
    const std::vector<double> odds = add_up(judges, weights, trace, hearing);
    const double largest = std::ranges::max(odds);
    double total = 0;
    for (const double own : odds) total += std::exp(own - largest);
    const std::uint8_t truth = hearing.classes[trace];
    all.push_back((std::log(total) + largest - odds[truth]) / (hearing.balanced ? counts[truth] : 1));
  }
  return all;
}

double total_loss(std::span<const Evidence> judges, std::span<const double> weights, const Hearing& hearing) {
  const std::vector<double> all = losses(judges, weights, hearing);
  return std::reduce(all.begin(), all.end());
}

// The loss is convex in the weights, so each can be set in turn.
void refit(std::span<const Evidence> judges, std::vector<double>& weights, const Hearing& hearing, double lowest,
           double highest) {
  const auto heard = std::ranges::count_if(weights, [](double weight) { return weight > 0; });
  for (int pass = 0; pass < (heard > 1 ? 4 : 1); ++pass) {
    for (double& weight : weights) {
      if (weight == 0) continue;
      const auto loss_at = [&](double value) {
        weight = value;
        return total_loss(judges, weights, hearing);
      };
      weight = boost::math::tools::brent_find_minima(loss_at, lowest, highest, 10).first;
    }
  }
}

bool is_clearly_better(std::span<const Evidence> judges, std::span<const double> weights, std::span<const double> than,
                       const Hearing& hearing) {
  std::vector<double> gains = losses(judges, than, hearing);
  std::ranges::transform(gains, losses(judges, weights, hearing), gains.begin(), std::minus());
  const auto [mean, variance] = sample_moments(gains);
  return mean > 2 * std::sqrt(variance / gains.size());
}

}  // namespace

std::vector<double> add_up(std::span<const Evidence> judges, std::span<const double> weights, std::size_t trace,
                           const Hearing& hearing) {
  std::vector<double> odds = hearing.starting_odds;
  for (std::size_t j = 0; j < judges.size(); ++j) {
    for (std::size_t c = 0; c < odds.size(); ++c) odds[c] += weights[j] * judges[j][trace][c];
  }
  return odds;
}

double best_weight(const Evidence& evidence, const Hearing& hearing, double lowest, double highest) {
  std::vector<double> weights{1};
  refit({&evidence, 1}, weights, hearing, lowest, highest);
  return weights.front();
}

std::vector<double> weigh_judges(std::span<const Evidence> judges, const Hearing& hearing) {
  std::vector<double> weights(judges.size());
  for (std::size_t heard = 0; heard < judges.size(); ++heard) {
    std::vector<std::vector<double>> trials;
    for (std::size_t j = 0; j < judges.size(); ++j) {
      if (weights[j] > 0) continue;
      std::vector<double>& trial = trials.emplace_back(weights);
      trial[j] = 1;
      refit(judges, trial, hearing, 0.02, heaviest);
    }
    const auto best = std::ranges::min_element(
        trials, {}, [&](const std::vector<double>& trial) { return total_loss(judges, trial, hearing); });
    if (heard > 0 && !is_clearly_better(judges, *best, weights, hearing)) break;
    weights = *best;
  }
  return weights;
}

}  // namespace sidelight::guard
