#include "sidelight/workflow/evaluate.hpp"

#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/profile.hpp"
#include "sidelight/workflow/verdict.hpp"

namespace sidelight {
namespace {

// With one key for profiling and attack, a label is a function of the known text, and a model can learn it from a
// device that leaks only that text. It could then learn the labels of a wrong key just as well; this measures how well.
void run_control(Evaluation& evaluation, Profiler& profiler, const KnownTraces& attacked, ModelInput& traces,
                 std::span<const std::size_t> places, std::size_t count) {
  const auto control_at = [&](std::size_t place) -> Control& {
    return evaluation.bytes[place].measurement.value().control;
  };
  std::vector<Contest::Rival> rivals;
  for (const std::size_t place : places) {
    for (std::size_t number = control_at(place).wrong_keys.size(); number < count; ++number)
      rivals.push_back({place, number});
  }
  for (std::size_t i = 0; const auto& [predictor, offset] : profiler.under_wrong_keys(rivals)) {
    const Matrix log_probabilities = traces.predict(predictor);
    const KeyScores scores(values_of(log_probabilities), predictor.prior, Likelihood::key, predictor.target,
                           attacked.texts());

    control_at(rivals[i++].place).wrong_keys.push_back(contrast(scores, attacked.labels(predictor.target, offset)));
  }
}

}  // namespace

Evaluation evaluate(const TraceInput& input, const ProfileOptions& profiling, const ScoringOptions& scoring,
                    const Runtime& runtime) {
  profiling.training.check();
  return evaluate(split_traces(input, profiling.leakage, runtime), profiling, scoring, runtime);
}

Evaluation evaluate(const Split& split, const ProfileOptions& profiling, const ScoringOptions& scoring,
                    const Runtime& runtime) {
  const auto profiler =
      Profiler::search(screen_for_profiling(split.profiling, runtime), split.attack, profiling, runtime);
  Screened attacked = screen_for_attack(split.attack, runtime);
  const Model model = profiler->make_model(split.simulation);
  attacked.traces = attacked.traces.in_round(round_of(model.leakage()));
  ModelInput traces(model, attacked.traces.traces(), runtime.memory / 4, runtime);
  Evaluation evaluation = score(model, attacked, split.simulation, traces, scoring, runtime);
  evaluation.attack_set.notes = split.notes;
  split.profiling.traces().note_over_range(evaluation.attack_set.notes);
  evaluation.attack_set.key_replaced |= split.profiling.key_replaced();
  evaluation.attack_set.key_contradicted |= split.profiling.key_contradicted();
  reach_verdict(evaluation, [&](std::span<const std::size_t> places, std::size_t count) {
    run_control(evaluation, *profiler, attacked.traces, traces, places, count);
  });
  for (std::size_t place = 0; const ByteResult& byte : evaluation.bytes)
    evaluation.model.predictors[place++].passed_control |= byte.shares_key && byte.finding == Finding::leaks;
  return evaluation;
}

}  // namespace sidelight
