#include "sidelight/guard/detector.hpp"

#include <algorithm>
#include <cmath>

#include "sidelight/guard/examiner.hpp"

namespace sidelight::guard {

std::vector<double> Classes::evidence(std::span<const float> logits) const {
  const double largest = std::ranges::max(logits);
  std::vector<double> sums(count(), 1e-300);
  for (std::size_t group = 0; group < logits.size(); ++group)
    sums[of_group[group]] += std::exp(logits[group] - largest);
  const double total = std::reduce(sums.begin(), sums.end());
  for (std::size_t c = 0; c < count(); ++c) sums[c] = std::log(sums[c] / total) - log_prior[c];
  return sums;
}

std::vector<double> Classes::against_benign(std::span<const float> logits) const {
  if (!benign) return {};
  const double largest = logits[likeliest_group(logits, *benign)];
  double sum = 0;
  for (std::size_t group = 0; group < logits.size(); ++group)
    sum += of_group[group] == benign ? std::exp(logits[group] - largest) : 0;
  std::vector<double> odds(logits.begin(), logits.end());
  for (double& own : odds) own -= largest + std::log(sum);
  return odds;
}

std::size_t Classes::likeliest_group(std::span<const float> logits, std::size_t of_class) const {
  std::optional<std::size_t> best;
  for (std::size_t group = 0; group < of_group.size(); ++group) {
    if (of_group[group] == of_class && (!best || logits[group] > logits[*best])) best = group;
  }
  return best.value_or(0);
}

nn::Shape shape_of(const View& view) {
  return std::visit([](const auto& own) { return own.shape(); }, view);
}

void look(const View& view, const Sight& sight, std::span<float> out) {
  std::visit([&](const auto& own) { own.look(sight, out); }, view);
}

// A fresh score is as likely to take any place among these, so it passes the kth with a chance of k in n + 1.
double Panel::threshold(double false_alarm_rate) const {
  const auto place = static_cast<std::size_t>(false_alarm_rate * (benign_scores.size() + 1) + 1e-9);
  return benign_scores[std::clamp<std::size_t>(place, 1, benign_scores.size()) - 1];
}

const Template* Detector::sure_template() const {
  return baseline.one_victim && !specialists.empty() && specialists.front().pattern.is_sure()
             ? &specialists.front().pattern
             : nullptr;
}

std::size_t Detector::threshold_traces() const {
  return std::min(strangers.benign_scores.size(), specialists.empty() ? SIZE_MAX : enrolled.benign_scores.size());
}

double Detector::flops() const {
  const auto of = [&](const Judge& judge) {
    double looking = 20.0 * samples;
    if (const auto* residual = std::get_if<Residual>(&judge.view))
      looking = 2.0 * (residual->whole.components.size() + residual->early.components.size());
    if (const auto* shapes = std::get_if<Shapes>(&judge.view))
      looking = 2.5 * shapes->thresholds.size() * samples / shapes->block;
    return looking + 2.0 * judge.plan(classes).multiply_adds();
  };
  double general = 0;
  for (const Judge& judge : judges) general += of(judge);
  double special = 0;
  for (const Specialist& specialist : specialists)
    special = std::max(special, specialist.judge ? of(*specialist.judge) : 0);
  if (novelty) special += 2.0 * novelty->directions.size();
  const double spectra = specialists.empty() ? 0 : 1 + std::min(specialists.size(), templates_tried);
  return general + special + spectra * 2.5 * samples * std::log2(samples);
}

}  // namespace sidelight::guard
