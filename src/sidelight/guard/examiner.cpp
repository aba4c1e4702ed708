#include "sidelight/guard/examiner.hpp"

#include <cmath>
#include <limits>
#include <ranges>

#include "sidelight/guard/views/ripple.hpp"
#include "sidelight/nn/relevance.hpp"
#include "sidelight/numeric/distance.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/faults.hpp"

namespace sidelight::guard {

std::size_t Finding::likeliest_alarm(std::size_t benign) const {
  return std::ranges::max(std::views::iota(std::size_t{0}, odds.size()), {},
                          [&](std::size_t c) { return c == benign ? novelty : odds[c] - odds[benign]; });
}

double Finding::score_against(std::size_t benign) const {
  if (flat) return std::numeric_limits<double>::max();
  const double largest = std::ranges::max(odds);
  double others = 1e-300;
  for (std::size_t c = 0; c < odds.size(); ++c) others += c == benign ? 0 : std::exp(odds[c] - largest);
  return std::max(std::log(others) + largest - odds[benign], novelty);
}

double Finding::margin(const Detector& detector, double false_alarm_rate) const {
  return score_against(detector.classes.benign.value_or(0)) -
         detector.panel_for(specialist).threshold(false_alarm_rate);
}

Examiner::Reader::Reader(const Judge& judge, const Classes& classes)
    : features(shape_of(judge.view).size()), engine(judge.plan(classes), judge.trained.parameters, {.batch_size = 1}) {}

Examiner::Examiner(const Detector& detector)
    : detector_(detector), fourier_(detector.samples), clean_(detector.samples) {}

Finding Examiner::examine(std::span<const float> trace, Acquaintance acquaintance) {
  remove_ripple(trace, detector_.ripple, clean_);
  sight_ = {trace, clean_};
  Finding finding{detector_.classes.starting_odds(), std::nullopt, is_flat(trace)};
  if (acquaintance == Acquaintance::unknown) recognise(finding);
  if (acquaintance == Acquaintance::aligned) finding.specialist = 0;
  const Panel& panel = detector_.panel_for(finding.specialist);
  finding.group_odds.resize(detector_.classes.benign ? detector_.classes.of_group.size() : 0);
  heard_.clear();
  for (std::size_t i = 0; i < detector_.judges.size(); ++i) {
    if (panel.weights[i] > 0) heard_.emplace_back(&detector_.judges[i], panel.weights[i]);
  }
  const Judge* own = nullptr;
  if (finding.specialist) {
    if (const std::optional<Judge>& judge = detector_.specialists[*finding.specialist].judge)
      own = heard_.emplace_back(&*judge, panel.weights.back()).first;
    // Through another sensor everything is new, and that says nothing of the query.
    if (detector_.novelty && (!finding.faint || own == nullptr)) finding.novelty = detector_.novelty->score(sight_);
  } else if (detector_.classes.count() == 1) {
    finding.novelty = -Finding::no_evidence;
  }

  for (const auto& [judge, weight] : heard_) {
    Reader& reader = readers_.try_emplace(judge, *judge, detector_.classes).first->second;
    look(judge->view, sight_, reader.features);
    reader.logits = reader.engine.logits({rows_of(reader.features, reader.features.size()), judge->standardisation});
    const std::vector<double> evidence = detector_.classes.evidence(reader.logits);
    for (std::size_t c = 0; c < evidence.size(); ++c) finding.odds[c] += weight * evidence[c];
    for (std::size_t group = 0; const double odds : detector_.classes.against_benign(reader.logits))
      finding.group_odds[group++] += weight * odds;
  }
  likeness_.clear();
  if (own != nullptr) {
    const Judge& judge = *own;
    const std::vector<float>& features = readers_.at(&judge).features;
    // The later components are mostly noise.
    for (std::size_t i = 0; i < std::min<std::size_t>(features.size(), 64); ++i)
      likeness_.push_back(features[i] * judge.standardisation.scale()[i]);
  }
  return finding;
}

void Examiner::recognise(Finding& finding) {
  const std::vector<Specialist>& specialists = detector_.specialists;
  if (specialists.empty()) return;
  const Spectrum spectrum = fourier_.forward(clean_);
  const std::vector<float> timbre = specialists.size() > 1 ? timbre_of(spectrum) : specialists.front().pattern.timbre;
  std::vector<std::pair<float, std::size_t>> nearest;
  nearest.reserve(specialists.size());
  for (const Specialist& specialist : specialists) {
    nearest.emplace_back(squared_distance(timbre, specialist.pattern.timbre), nearest.size());
  }
  std::ranges::sort(nearest);
  float best_ratio = 0;
  for (const auto& [distance, index] : std::span(nearest).first(std::min(nearest.size(), templates_tried))) {
    const Template& pattern = specialists[index].pattern;
    const auto [shift, strength] = pattern.find(spectrum, fourier_);
    const float least = detector_.sure_template() != nullptr ? pattern.faintest_match() : pattern.least_match;
    if (!(strength >= least) || strength / pattern.least_match <= best_ratio) continue;
    finding.specialist = index;
    finding.faint = strength < pattern.least_match;
    best_ratio = strength / pattern.least_match;
    sight_.shift = shift;
  }
}

std::vector<float> Examiner::relevance(std::size_t of_class) {
  std::vector<float> total(detector_.samples);
  for (const auto& [judge, weight] : heard_) {
    Reader& reader = readers_.at(judge);
    // A class is as likely as its likeliest group, nearly.
    const std::size_t best = detector_.classes.likeliest_group(reader.logits, of_class);
    const nn::Sensitivity sensitivity =
        reader.engine.trace_back(nn::contrast(best, reader.logits.size(), weight), nn::Depth::last_convolution);
    std::visit([&](const auto& view) { view.attribute(sight_, sensitivity, total); }, judge->view);
  }
  return total;
}

std::vector<Finding> examine(const Detector& detector, const TraceSet& traces, const Runtime& runtime,
                             Acquaintance acquaintance, std::span<std::vector<float>> likenesses) {
  std::vector<Examiner> examiners;
  examiners.reserve(runtime.threads);
  for (int thread = 0; thread < runtime.threads; ++thread) examiners.emplace_back(detector);
  std::vector<Finding> findings(traces.size());
  each_trace(traces, runtime, "Examining", [&](std::size_t worker, std::size_t index, std::span<const float> trace) {
    findings[index] = examiners[worker].examine(trace, acquaintance);
    const std::span<const float> likeness = examiners[worker].likeness();
    if (!likenesses.empty()) likenesses[index].assign(likeness.begin(), likeness.end());
  });
  return findings;
}

}  // namespace sidelight::guard
