#include "sidelight/workflow/attack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sidelight/model/relevance.hpp"
#include "sidelight/workflow/fingerprints.hpp"
#include "sidelight/workflow/split.hpp"
#include "sidelight/workflow/verdict.hpp"

namespace sidelight {
namespace {

ByteResult score_byte(const Predictor& predictor, std::span<const float> log_probabilities, const KnownTraces& known,
                      const Evaluation& evaluation, CurveMaker& curves, KeyRanker& ranker) {
  const Target& target = predictor.target;
  const bool by_key_chosen = evaluation.options.likelihood == Likelihood::key;
  KeyScores by_key(log_probabilities, predictor.prior, Likelihood::key, target, known.texts());
  // A network that learned without the labels' frequencies has none in its output to divide out.
  const Likelihood undivided =
      evaluation.model.provenance.training.ignores_prior() ? Likelihood::key : Likelihood::label;
  KeyScores by_label(log_probabilities, predictor.prior, undivided, target, known.texts());
  if (known.key_varies()) {
    by_key.offset_by(known.round_keys());
    by_label.offset_by(known.round_keys());
  }
  const KeyTotals key_totals = by_key.totals();
  const KeyTotals totals = by_key_chosen ? key_totals : by_label.totals();
  ByteResult result{.index = target.byte, .guess = best_guess(totals)};
  if (!known.has_key()) return result;

  // The attack is over; from here on the true key scores it.
  const std::uint8_t key = known.key_varies() ? 0 : known.round_keys().bytes[target.byte];
  result.rank = rank_of(key, totals);
  result.shares_key = known.shares_key(target.byte, predictor.common_key_bytes);
  result.exercised = known.exercises(target.byte);
  if (evaluation.attack_set.used_in_profiling) return result;
  if (evaluation.model.predictors.size() > 1) ranker.add(by_key_chosen ? by_key : by_label, key);
  const std::vector<std::uint8_t> labels = known.labels(target);
  const std::uint8_t favourite = best_guess(key_totals).key;
  result.measurement = {.perceived_information = perceived_information(by_key, labels),
                        .lead = key_lead(key, key_totals),
                        .favourite = favourite,
                        .favourite_lead = key_lead(favourite, key_totals),
                        .control = {contrast(by_key, labels), {}},
                        .key_curve = curves.curve(by_key, key, by_key_chosen),
                        .label_curve = curves.curve(by_label, key, !by_key_chosen)};
  Measurement& measured = *result.measurement;
  measured.p_value =
      std::min({1.0, lead_p_value({&measured.lead, 1}) / 0.9,
                information_p_value(measured.perceived_information, measured.control.true_key, labels.size()) / 0.1});
  return result;
}

void assemble_key(Evaluation& evaluation, const KnownTraces& known) {
  KeyGuess guess(round_of(evaluation.model.leakage()));
  for (const ByteResult& byte : evaluation.bytes) guess.set(byte.index, byte.guess.key);
  evaluation.guess =
      guess.spell(known.has_key() ? known.key_bytes() : evaluation.model.provenance.key_bytes, known.pairs());
}

}  // namespace

AttackSet attack_set_of(const KnownTraces& known, const std::string& simulation) {
  AttackSet set{.file = known.traces().file(),
                .first = known.traces().position(0),
                .traces = known.traces().size(),
                .simulation = simulation,
                .texts_assumed = known.texts_assumed(),
                .key_known = known.has_key(),
                .key_varies = known.key_varies(),
                .key_replaced = known.key_replaced(),
                .key_contradicted = known.key_contradicted()};
  set.used_in_profiling = any_chose_points(known.traces());
  return set;
}

void score_bytes(Evaluation& evaluation, const KnownTraces& known,
                 const std::function<Matrix(const Predictor&)>& predict, const Runtime& runtime) {
  const ScoringOptions& options = evaluation.options;
  const std::size_t count = known.traces().size();
  CurveMaker curves(count, options.max_traces.value_or(count), options.draws, runtime);
  KeyRanker ranker(count, options.max_traces.value_or(count), options.draws.seed);
  const std::vector<Predictor>& predictors = evaluation.model.predictors;
  for (const Predictor& predictor : predictors) {
    runtime.progress("Attacking", evaluation.bytes.size(), predictors.size());
    evaluation.bytes.push_back(score_byte(predictor, values_of(predict(predictor)), known, evaluation, curves, ranker));
  }
  if (predictors.size() > 1 && evaluation.bytes.front().measurement) {
    evaluation.all_bytes = curves.whole();
    evaluation.key_rank = ranker.curve(runtime.threads);
  }
  if (!known.key_varies()) assemble_key(evaluation, known);
}

Evaluation score(const Model& model, const Screened& screened, const std::string& simulation, ModelInput& traces,
                 const ScoringOptions& options, const Runtime& runtime) {
  Evaluation evaluation{model, options, attack_set_of(screened.traces, simulation)};
  AttackSet& set = evaluation.attack_set;
  set.left_out = screened.left_out;
  if (model.provenance.foreign.empty()) set.shift = mean_shift(model.standardisation, traces.stream(false), runtime);
  set.used_in_profiling |= has_any_of(model.provenance.fingerprints, screened.traces, traces.untransformed());
  score_bytes(
      evaluation, screened.traces, [&](const Predictor& predictor) { return traces.predict(predictor); }, runtime);
  evaluation.evidence = map_evidence(model, traces, runtime);
  return evaluation;
}

Evaluation attack(const Model& model, const TraceInput& input, const ScoringOptions& options, const Runtime& runtime) {
  const TraceFile file = open_traces(input.file, input.reading, runtime);
  if (file.traces.samples() != model.recorded_samples()) {
    throw Error(
        input.file.string(),
        fmt::format("its traces have {} samples and the model takes {}; cut them to the window that was profiled",
                    file.traces.samples(), model.recorded_samples()));
  }
  const std::span key = given_keys(file, input.key).attack;
  KnownTraces known(attack_part(file, input.attack_traces), model.leakage(), key);
  if (!input.attack_traces && continues_profiling(model, known))
    known =
        KnownTraces(attack_part(file, known.traces().size() - model.provenance.last_trace - 1), model.leakage(), key);
  check_key_applies(input, {&known});
  const Screened screened = screen_for_attack(known, runtime);
  ModelInput traces(model, screened.traces.traces(), runtime.memory, runtime);
  Evaluation evaluation = score(model, screened, file.simulation, traces, options, runtime);
  evaluation.attack_set.notes = file.notes;
  known.traces().note_over_range(evaluation.attack_set.notes);
  reach_verdict(evaluation);
  return evaluation;
}

}  // namespace sidelight
