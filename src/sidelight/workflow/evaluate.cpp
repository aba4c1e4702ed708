#include "sidelight/workflow/evaluate.hpp"

#include <algorithm>

#include "sidelight/workflow/attack.hpp"
#include "sidelight/workflow/split.hpp"
#include "sidelight/workflow/verdict.hpp"

namespace sidelight {
namespace {

// With one key for profiling and attack, a label is a function of the known text, and a model can learn it from a
// device that leaks only that text. It could then learn the labels of a wrong key just as well; this measures how well.
class OneKeyControl {
 public:
  OneKeyControl(Evaluation& evaluation, Profiler& profiler, const KnownTraces& attacked, TraceStream& traces,
                const Runtime& runtime)
      : evaluation_(evaluation), profiler_(profiler), attacked_(attacked), traces_(traces), runtime_(runtime) {}

  void operator()(std::span<const std::size_t> places, std::size_t count) const {
    std::vector<Profiler::Hypothesis> hypotheses;
    std::vector<Control*> owners;
    for (const std::size_t place : places) {
      Control& control = evaluation_.bytes[place].measurement.value().control;
      const Predictor& predictor = evaluation_.model.predictors[place];
      const std::vector<std::uint8_t> offsets = rivals(predictor);
      for (std::size_t i = control.wrong_keys.size(); i < count; ++i) {
        hypotheses.push_back({predictor.target.byte, offsets[i]});
        owners.push_back(&control);
      }
    }
    const std::vector<Predictor> trained = profiler_.train(hypotheses, "Checking wrong keys");
    for (std::size_t i = 0; i < trained.size(); ++i) {
      const Predictor& predictor = trained[i];
      const std::vector<float> log_probabilities = predict(predictor, traces_, runtime_);
      const KeyScores scores(log_probabilities, predictor.prior, Likelihood::key, predictor.target, attacked_.texts());
      owners[i]->wrong_keys.push_back(contrast(scores, attacked_.labels(predictor.target, hypotheses[i].offset)));
    }
  }

 private:
  // As offsets from the true key. They are chosen on validation traces, so that the attack traces still choose nothing.
  std::vector<std::uint8_t> rivals(const Predictor& predictor) const {
    const std::vector<float> log_probabilities = predict(predictor, profiler_.validation_stream(), runtime_);
    KeyScores scores(log_probabilities, predictor.prior, Likelihood::key, predictor.target,
                     profiler_.validation().texts());
    scores.offset_by(profiler_.validation().round_keys());
    return closest_rivals(0, scores.totals(), most_wrong_keys);
  }

  Evaluation& evaluation_;
  Profiler& profiler_;
  const KnownTraces& attacked_;
  TraceStream& traces_;
  const Runtime& runtime_;
};

}  // namespace

Evaluation evaluate(const TraceInput& input, const ProfileOptions& profiling, const ScoringOptions& scoring,
                    const Runtime& runtime) {
  const Split file = split_traces(input, profiling.leakage);
  const KnownTraces& profiled = file.profiling;
  const KnownTraces& held_back = file.attack;
  Profiler profiler(screen_for_profiling(profiled, runtime), profiling, runtime);
  const Screened attacked = screen_for_attack(held_back, runtime);
  TraceStream traces(attacked.traces.traces(), runtime.memory / 4, runtime);
  Evaluation evaluation = score(profiler.make_model(file.simulation), attacked, traces, scoring, runtime);
  evaluation.attack_set.simulation = file.simulation;
  evaluation.attack_set.key_replaced |= profiled.key_replaced();
  evaluation.attack_set.key_contradicted |= profiled.key_contradicted();
  reach_verdict(evaluation, OneKeyControl(evaluation, profiler, attacked.traces, traces, runtime));
  return evaluation;
}

}  // namespace sidelight
