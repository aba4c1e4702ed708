#include "sidelight/leakage/likelihood.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sidelight/numeric/logarithms.hpp"

namespace sidelight {

EffectivePrior::EffectivePrior(std::vector<double> class_counts)
    : counts_(std::move(class_counts)), traces_(std::accumulate(counts_.begin(), counts_.end(), 0.0)) {}

EffectivePrior EffectivePrior::of(std::span<const std::uint8_t> labels, std::size_t classes) {
  std::vector<double> counts(classes);
  for (const std::uint8_t label : labels) ++counts[label];
  return EffectivePrior(std::move(counts));
}

std::vector<double> EffectivePrior::log_shares() const {
  std::vector<double> logs(counts_.size());
  for (std::size_t label = 0; label < logs.size(); ++label) logs[label] = std::log(share(label));
  return logs;
}

void EffectivePrior::smooth(std::span<float> log_probabilities) const {
  scale_and_offset_logs(log_probabilities, traces_ * floor(), floor());
}

KeyScores::KeyScores(std::span<const float> log_probabilities, const EffectivePrior& prior, Likelihood likelihood,
                     const Target& target, const ByteRows& texts)
    : log_probabilities_(log_probabilities), log_divisor_(target.classes()), target_(target), texts_(texts) {
  if (likelihood == Likelihood::label) return;
  // The paper divides by the binomial coefficient, which is this prior for a Hamming weight of uniform bytes.
  std::ranges::copy(prior.log_shares(), log_divisor_.begin());
}

void KeyScores::add_trace(std::size_t trace, std::span<float, key_candidates> sums) const {
  std::array<float, 256> by_label;
  for (std::size_t label = 0; label < classes(); ++label) by_label[label] = score(trace, label);
  const aes::ByteTable labels = target_.labels(texts_.row(trace));
  const std::size_t offset = offsets_ ? offsets_->row(trace)[target_.byte] : 0;
  for (std::size_t key = 0; key < key_candidates; ++key) sums[key] += by_label[labels[key ^ offset]];
}

KeyTotals KeyScores::totals() const {
  KeyTotals totals{};
  for (std::size_t trace = 0; trace < traces(); ++trace) {
    std::array<float, key_candidates> own{};
    add_trace(trace, own);
    std::ranges::transform(totals, own, totals.begin(), std::plus{});
  }
  return totals;
}

double rank_of(std::uint8_t key, const KeyTotals& totals) {
  const auto better = std::ranges::count_if(totals, [&](double total) { return total > totals[key]; });
  return better + (std::ranges::count(totals, totals[key]) + 1) / 2.0;
}

Guess best_guess(const KeyTotals& totals) {
  const auto* const best = std::ranges::max_element(totals);
  double odds = 0;
  for (const double total : totals) odds += std::exp(total - *best);
  return {static_cast<std::uint8_t>(best - totals.begin()), 1 / odds};
}

}  // namespace sidelight
