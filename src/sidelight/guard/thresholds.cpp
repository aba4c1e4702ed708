#include "sidelight/guard/thresholds.hpp"

#include <cmath>

#include "sidelight/guard/examiner.hpp"
#include "sidelight/guard/novelty_fitting.hpp"
#include "sidelight/numeric/distance.hpp"
#include "sidelight/numeric/quantile.hpp"

namespace sidelight::guard {
namespace {

// Well calibrated log-odds thin out at least as fast as a scale of 1, so a few traces are not trusted to say less.
Tail tail_of(std::vector<double> odds, double least_scale = 1) {
  if (odds.empty()) return {};
  std::ranges::sort(odds, std::greater());
  const std::size_t above = std::min(std::max<std::size_t>(odds.size() / 50, 10), odds.size() / 2);
  double excess = 0;
  for (std::size_t i = 0; i < above; ++i) excess += (odds[i] - odds[above]) / above;
  return {odds[above], (above + 1.0) / (odds.size() + 1), std::max(excess, least_scale)};
}

void set_scores(Panel& panel, const std::vector<Finding>& findings, const Classes& classes) {
  const std::size_t benign = classes.benign.value_or(0);
  const auto each = [&](auto score) {
    std::vector<double> scores(findings.size());
    std::ranges::transform(findings, scores.begin(), score);
    return scores;
  };
  panel.benign_scores = each([&](const Finding& finding) { return finding.score_against(benign); });
  std::ranges::sort(panel.benign_scores, std::greater());
  panel.tails.clear();
  for (std::size_t group = 0; group <= classes.of_group.size(); ++group)
    panel.tails.push_back(tail_of(each([&](const Finding& finding) { return finding.suspicion(group); })));
  // Novelty rises for every query at once when the level drifts, so its tail is trusted less.
  panel.tails.back().scale *= 3;
}

// Lays the tail of novelty on that of the log-odds, so that it brings a fifth of the false alarms. If it is focused,
// and the judges take even the top of the benign traces for benign, they can spare it four fifths.
void scale_novelty(Novelty& novelty, std::vector<Finding>& findings, const Classes& classes) {
  std::vector<double> novelties;
  std::vector<double> odds;
  for (Finding finding : findings) {
    if (!finding.specialist) continue;
    novelties.push_back(std::exchange(finding.novelty, Finding::no_evidence));
    odds.push_back(finding.score_against(classes.benign.value_or(0)));
  }
  const Tail own = tail_of(novelties, 0.05);
  const Tail common = classes.count() > 1 ? tail_of(odds) : Tail{};
  novelty.slope = common.scale / own.scale;
  const double share_against_judges = novelty.is_focused() && common.odds < 0 ? 4 : 0.25;
  novelty.offset = common.odds - novelty.slope * own.odds + common.scale * std::log(share_against_judges);
  for (Finding& finding : findings) {
    if (finding.specialist) finding.novelty = novelty.offset + novelty.slope * finding.novelty;
  }
}

double usual_distance(const std::vector<std::vector<float>>& likenesses) {
  std::vector<double> distances;
  for (std::size_t i = 0; i < std::min<std::size_t>(likenesses.size(), 300); ++i) {
    for (std::size_t j = 0; j < i; ++j) distances.push_back(squared_distance(likenesses[i], likenesses[j]));
  }
  return distances.size() < 100 ? 0 : quantile(distances, 0.5);
}

}  // namespace

std::size_t benign_needed(double rate) { return static_cast<std::size_t>(std::ceil(1 / rate - 1e-9)) - 1; }

void fit_surroundings(Detector& detector, const Examples& examples, const Sampling& sampling, std::uint64_t seed,
                      const Runtime& runtime) {
  const TraceSet& traces = examples.rows;
  const bool one_victim = detector.baseline.one_victim;
  const bool has_template = one_victim && !detector.specialists.empty();
  detector.baseline = Baseline::fit(traces, sampling, one_victim,
                                    has_template ? &detector.specialists.front().pattern : nullptr, runtime);
  detector.novelty.reset();
  const Template* pattern = detector.sure_template();
  if (pattern == nullptr) return;
  std::vector<std::uint32_t> benign;
  std::vector<std::uint32_t> attacks;
  for (std::uint32_t i = 0; i < traces.size(); ++i)
    (detector.classes.of_group[examples.groups[i]] == detector.classes.benign ? benign : attacks).push_back(i);
  detector.novelty =
      fit_novelty(traces.select(benign), traces.select(attacks), detector.ripple, *pattern, seed, runtime);
}

// Each panel's threshold comes from the benign traces that it would judge, where they are enough. The strangers' must
// also hold for the enrolled victims' traces, which stand in for those of victims that were never seen.
void set_thresholds(Detector& detector, const TraceSet& benign, double rate, const Runtime& runtime) {
  set_scores(detector.strangers, examine(detector, benign, runtime, Acquaintance::stranger), detector.classes);
  if (!detector.specialists.empty()) {
    std::vector<std::vector<float>> likenesses(benign.size());
    std::vector<Finding> findings = examine(detector, benign, runtime, Acquaintance::unknown, likenesses);
    if (detector.novelty) scale_novelty(*detector.novelty, findings, detector.classes);
    std::vector<Finding> recognised;
    std::vector<Finding> others;
    std::vector<std::vector<std::vector<float>>> by_specialist(detector.specialists.size());
    for (std::size_t i = 0; i < findings.size(); ++i) {
      (findings[i].specialist ? recognised : others).push_back(findings[i]);
      if (const auto specialist = findings[i].specialist)
        by_specialist[*specialist].push_back(std::move(likenesses[i]));
    }
    for (std::size_t i = 0; i < by_specialist.size(); ++i)
      detector.specialists[i].distinct = usual_distance(by_specialist[i]);
    set_scores(detector.enrolled, recognised.size() >= benign_needed(rate) ? recognised : findings, detector.classes);
    Panel unrecognised{detector.strangers.weights};
    set_scores(unrecognised, others, detector.classes);
    if (others.size() >= benign_needed(rate) && unrecognised.threshold(rate) > detector.strangers.threshold(rate))
      detector.strangers = unrecognised;
  }
  // With no judges, whatever is not the victim is novel.
  if (detector.classes.count() == 1) detector.strangers = detector.enrolled;
  detector.false_alarm_rate = std::max(rate, 1.0 / (detector.threshold_traces() + 1));
}

}  // namespace sidelight::guard
