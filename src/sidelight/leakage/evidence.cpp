#include "sidelight/leakage/evidence.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "sidelight/numeric/moments.hpp"

namespace sidelight {
namespace {

SampleMoments moments_without(std::uint8_t key, const KeyTotals& totals) {
  std::vector<double> others(totals.begin(), totals.end());
  others.erase(others.begin() + key);
  return sample_moments(others);
}

}  // namespace

Estimate perceived_information(const KeyScores& scores, std::span<const std::uint8_t> labels) {
  std::vector<double> bits(labels.size());
  for (std::size_t trace = 0; trace < labels.size(); ++trace) {
    bits[trace] = scores.score(trace, labels[trace]) / std::numbers::ln2;
  }
  return mean_interval(bits);
}

double key_lead(std::uint8_t key, const KeyTotals& totals) {
  const auto [mean, variance] = moments_without(key, totals);
  return variance > 0 ? (totals[key] - mean) / std::sqrt(variance * key_candidates / (key_candidates - 1)) : 0;
}

double lead_p_value(std::span<const double> leads) {
  const double sum = std::accumulate(leads.begin(), leads.end(), 0.0);
  return student_tail(sum / std::sqrt(leads.size()), leads.size() * (key_candidates - 2.0));
}

double information_p_value(const Estimate& information, double contrast, std::size_t traces) {
  // Information alone would also reward a model for knowing which labels are common in this set.
  const double standard_error = (information.high - information.value) / 1.96;
  return student_tail(standard_error > 0 ? std::min(information.value / standard_error, contrast) : 0, traces - 1);
}

double contrast(const KeyScores& scores, std::span<const std::uint8_t> labels) {
  std::vector<double> shares(scores.classes());
  for (const std::uint8_t label : labels) shares[label] += 1.0 / labels.size();
  std::vector<double> gains(labels.size());
  for (std::size_t trace = 0; trace < labels.size(); ++trace) {
    gains[trace] = scores.score(trace, labels[trace]);
    for (std::size_t label = 0; label < shares.size(); ++label) {
      gains[trace] -= shares[label] * scores.score(trace, label);
    }
  }
  const auto [mean, variance] = sample_moments(gains);
  return variance > 0 ? mean / std::sqrt(variance / gains.size()) : 0;
}

std::vector<std::uint8_t> closest_rivals(std::uint8_t key, const KeyTotals& totals, std::size_t count) {
  const double mean = moments_without(key, totals).mean;
  std::vector<std::uint8_t> rivals(key_candidates);
  std::iota(rivals.begin(), rivals.end(), 0);
  std::erase(rivals, key);
  std::ranges::stable_sort(rivals, std::greater{}, [&](std::uint8_t rival) { return std::abs(totals[rival] - mean); });
  rivals.resize(count);
  return rivals;
}

double control_p_value(std::span<const Control> controls) {
  double margin = 0;
  double variance = 0;
  double squared_parts = 0;
  for (const Control& control : controls) {
    const double count = control.wrong_keys.size();
    const SampleMoments wrong = sample_moments(control.wrong_keys);
    // Chance alone gives a contrast a variance of 1.
    const double part = std::max(wrong.variance, 1.0) * (1 + 1 / count);
    margin += control.true_key - wrong.mean;
    variance += part;
    squared_parts += part * part / (count - 1);
  }
  // Welch and Satterthwaite's degrees of freedom.
  return student_tail(margin / std::sqrt(variance), variance * variance / squared_parts);
}

}  // namespace sidelight
