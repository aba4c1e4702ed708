#include "sidelight/study/run_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sidelight/model/manifest.hpp"
#include "sidelight/nn/prediction.hpp"
#include "sidelight/workflow/fingerprints.hpp"
#include "sidelight/workflow/portfolio/scouting.hpp"
#include "sidelight/workflow/profile.hpp"

namespace sidelight::study {
namespace {

// Every count to 50, then about two significant digits.
bool is_kept(std::size_t traces) {
  if (traces <= 100) return traces <= 50 || traces % 5 == 0;
  while (traces >= 100 && traces % 10 == 0) traces /= 10;
  return traces < 100;
}

// The curve's counts, and its success rates.
std::pair<Json, Json> thinned(const RankCurve& curve) {
  std::pair<Json, Json> kept;
  for (std::size_t i = 0; i < curve.traces.size(); ++i) {
    if (!is_kept(curve.traces[i]) && i + 1 < curve.traces.size()) continue;
    kept.first.push_back(curve.traces[i]);
    kept.second.push_back(std::round(curve.success_rate[i].value * 1e4) / 1e4);
  }
  return kept;
}

Json outcome_of(const RankCurve& curve) {
  return {{"success_rate", thinned(curve).second}, {"traces_to_90", or_null(curve.traces_to_90().value)}};
}

ProfileOptions profiling_for(const Job& job) {
  ProfileOptions options = job.profiling;
  options.training.epochs = std::lround(options.training.epochs / job.share);
  return options;
}

Split split_for(const Job& job, const Runtime& runtime) {
  Split split = split_traces(job.input, job.profiling.leakage, runtime);
  const TraceSet& profiling = split.profiling.traces();
  if (!split.attack.has_key())
    throw Error(profiling.file(), "has no key, which a study needs; give it with key = \"HEX\"");
  const auto count = static_cast<std::size_t>(std::lround(job.share * profiling.size()));
  if (count < fewest_profiling_traces)
    throw Error(profiling.file(), "has too few profiling traces for that share; raise it");
  split.profiling = split.profiling.slice(0, count);
  return split;
}

// Attacks with one network after another.
class Attacker {
 public:
  Attacker(const Job& job, const KnownTraces& known, Target target, const Runtime& runtime)
      : job_(job),
        known_(known),
        target_(std::move(target)),
        traces_(known.traces(), runtime.memory, runtime),
        curves_(known.traces().size(), job.scoring.max_traces.value_or(known.traces().size()), job.scoring.draws,
                runtime),
        runtime_(runtime) {}

  // Under the key likelihood, then the label likelihood.
  std::array<RankCurve, 2> attack(const nn::Plan& plan, std::span<const float> parameters,
                                  const Standardisation& standardisation, const EffectivePrior& prior) {
    Matrix predicted = nn::predict(plan, parameters, standardisation, traces_, runtime_);
    const std::span<float> log_probabilities(predicted.data(), predicted.size());
    // CER's outputs are not probabilities, and a floor would change what they say.
    if (!nn::is_cer(job_.profiling.training.loss)) prior.smooth(log_probabilities);
    const auto curve = [&](Likelihood likelihood) {
      KeyScores scores(log_probabilities, prior, likelihood, target_, known_.texts());
      scores.offset_by(known_.round_keys());
      return curves_.curve(scores, 0);
    };
    RankCurve by_label = curve(Likelihood::label);
    return {job_.profiling.training.ignores_prior() ? by_label : curve(Likelihood::key), by_label};
  }

 private:
  const Job& job_;
  const KnownTraces& known_;
  Target target_;
  TraceStream traces_;
  CurveMaker curves_;
  const Runtime& runtime_;
};

void add_kept(Json& result, const RankCurve& by_key, const RankCurve& by_label) {
  result["traces"] = thinned(by_key).first;
  result["key"]["kept"] = outcome_of(by_key);
  result["label"]["kept"] = outcome_of(by_label);
}

Json run_network(const Job& job, const Split& split, const Runtime& runtime) {
  const std::vector<KnownTraces> rounds =
      rounds_for(screen_for_profiling(split.profiling, runtime).traces, split.attack, job.profiling.leakage);
  const Target target{glance(rounds, job.profiling, runtime).finalists.front(), job.profiling.bytes.front()};
  const KnownTraces& profiled = known_for(target.leakage, rounds);
  const KnownTraces attacked = screen_for_attack(split.attack.in_round(profiled.round()), runtime).traces;
  const nn::Plan plan(job.profiling.network.value(), profiled.traces().samples(), target.classes());
  nn::TrainingData data = training_data(profiled.traces(), runtime);
  const nn::TrainingOptions options = profiling_for(job).training;
  nn::Task task = task_for(profiled, target);
  const EffectivePrior prior = effective_prior(task, options);
  Attacker attacker(job, attacked, target, runtime);
  Json result{{"leakage", target.leakage.name()}, {"epochs", Json::array()}};
  task.after_epoch = [&](std::size_t epoch, std::span<const float> parameters) {
    if (epoch * job.scored_epochs / options.epochs == (epoch - 1) * job.scored_epochs / options.epochs) return;
    const auto [by_key, by_label] = attacker.attack(plan, parameters, data.standardisation, prior);
    result["epochs"].push_back(epoch);
    result["key"]["by_epoch"].push_back(outcome_of(by_key));
    result["label"]["by_epoch"].push_back(outcome_of(by_label));
  };
  const nn::TrainedNetwork trained = nn::train(plan, data, {&task, 1}, options, runtime).front();
  const auto [by_key, by_label] = attacker.attack(plan, trained.parameters, data.standardisation, prior);
  add_kept(result, by_key, by_label);
  result["kept_epoch"] = trained.best_epoch;
  result["history"] = history_of(trained.history);
  return result;
}

// Such a network is attacked as it trains. Any other job is one `evaluate`.
bool is_bare_network(const ProfileOptions& options) {
  return options.network && options.transforms.empty() && options.shares.empty();
}

Json run_evaluation(const Job& job, const Split& split, const Runtime& runtime) {
  const Evaluation evaluation = evaluate(split, profiling_for(job), job.scoring, runtime);
  const Measurement& measured = evaluation.bytes.front().measurement.value();
  Json result{{"leakage", evaluation.model.leakage().name()}};
  result["finding"] = finding_names.of(evaluation.bytes.front().finding);
  add_kept(result, measured.key_curve, measured.label_curve);
  return result;
}

}  // namespace

std::vector<std::string> check_job(const Job& job, const Runtime& runtime) {
  const Split split = split_for(job, runtime);
  const KnownTraces& profiling = split.profiling;
  const KnownTraces& attack = split.attack;
  if (is_bare_network(job.profiling))
    nn::Plan(job.profiling.network.value(), profiling.traces().samples(), 2).parameters();
  TraceStream attacked(attack.traces(), runtime.memory / 16, runtime);
  if (any_chose_points(attack.traces()) || has_any_of(take_fingerprints(profiling, runtime), attack, attacked)) {
    throw Error(attack.traces().file(), "has attack traces that are copies of profiling traces; remove the copies");
  }
  std::vector<std::string> notes;
  if (profiling.key_contradicted() || attack.key_contradicted()) {
    notes.push_back(
        fmt::format("In {} the key does not turn the plaintexts into the ciphertexts, so the labels may be wrong.",
                    job.input.file.filename().string()));
  }
  if (attack.shares_key(job.profiling.bytes.front(), profiling.common_key_bytes(job.profiling.bytes.front()))) {
    notes.emplace_back(
        "Profiling and attack share a key, so a device that leaks only its text could give such curves too. `sidelight "
        "evaluate` tells the two apart.");
  }
  return notes;
}

Json run_job(const Job& job, const Runtime& runtime) {
  try {
    const Split split = split_for(job, runtime);
    return is_bare_network(job.profiling) ? run_network(job, split, runtime) : run_evaluation(job, split, runtime);
  } catch (const nn::Diverged&) {
    // In a search, that is a result like any other.
    return {{"diverged", true}};
  }
}

}  // namespace sidelight::study
