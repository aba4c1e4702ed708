#include "sidelight/guard/scores.hpp"

#include <numeric>

#include "sidelight/guard/threats.hpp"

namespace sidelight::guard {

Confusion::Confusion(std::vector<std::string> classes)
    : classes_(std::move(classes)), counts_(classes_.size(), std::vector<std::size_t>(classes_.size())) {}

std::size_t Confusion::traces(std::size_t truth) const {
  return std::reduce(counts_[truth].begin(), counts_[truth].end());
}

std::size_t Confusion::traces() const {
  std::size_t total = 0;
  for (std::size_t c = 0; c < classes_.size(); ++c) total += traces(c);
  return total;
}

Estimate Confusion::accuracy() const {
  double right = 0;
  for (std::size_t c = 0; c < classes_.size(); ++c) right += counts_[c][c];
  return wilson_interval(right / traces(), traces());
}

std::optional<double> Confusion::recall(std::size_t truth) const {
  if (traces(truth) == 0) return std::nullopt;
  return static_cast<double>(counts_[truth][truth]) / traces(truth);
}

double Confusion::balanced_accuracy() const {
  double sum = 0;
  std::size_t present = 0;
  for (std::size_t c = 0; c < classes_.size(); ++c) {
    sum += recall(c).value_or(0);
    present += traces(c) > 0 ? 1 : 0;
  }
  return sum / present;
}

std::optional<double> Confusion::merged_balanced_accuracy(std::size_t benign) const {
  std::vector<std::size_t> merged_class;
  for (std::size_t c = 0; c < classes_.size(); ++c) {
    const Threat* named = threat_names.find(lower_case(classes_[c]));
    if (named == nullptr && c != benign) return std::nullopt;
    const Threat threat = c == benign ? Threat::benign : *named;
    merged_class.push_back(static_cast<std::size_t>(threat == Threat::extraction ? Threat::adversarial : threat));
  }
  Confusion merged(std::vector<std::string>(3));
  for (std::size_t truth = 0; truth < classes_.size(); ++truth) {
    for (std::size_t predicted = 0; predicted < classes_.size(); ++predicted) {
      merged.counts_[merged_class[truth]][merged_class[predicted]] += counts_[truth][predicted];
    }
  }
  return merged.balanced_accuracy();
}

Roc::Roc(std::span<const double> benign, std::span<const double> attacks) : false_alarms{0}, detection{0} {
  for (std::size_t b = 0, a = 0, last_kind = 0; b < benign.size() || a < attacks.size();) {
    const bool attack_next = b == benign.size() || (a < attacks.size() && attacks[a] > benign[b]);
    const double threshold = attack_next ? attacks[a] : benign[b];
    std::size_t kind = 0;
    for (; b < benign.size() && benign[b] == threshold; ++b) kind |= 1U;
    for (; a < attacks.size() && attacks[a] == threshold; ++a) kind |= 2U;
    // A step in the same direction as the last only moves its corner.
    if (kind == last_kind && kind != 3) {
      false_alarms.pop_back();
      detection.pop_back();
    }
    last_kind = kind;
    false_alarms.push_back(static_cast<double>(b) / benign.size());
    detection.push_back(static_cast<double>(a) / attacks.size());
  }
}

double Roc::area() const {
  double sum = 0;
  for (std::size_t i = 1; i < detection.size(); ++i)
    sum += (false_alarms[i] - false_alarms[i - 1]) * (detection[i] + detection[i - 1]) / 2;
  return sum;
}

double Roc::detection_at(double false_alarm_rate) const {
  return detection[std::ranges::upper_bound(false_alarms, false_alarm_rate + 1e-12) - false_alarms.begin() - 1];
}

}  // namespace sidelight::guard
