#include "sidelight/workflow/profile.hpp"

#include <utility>

#include "sidelight/core/version.hpp"
#include "sidelight/workflow/fingerprints.hpp"
#include "sidelight/workflow/split.hpp"
#include "sidelight/workflow/training_set.hpp"

namespace sidelight {

Profiler::Profiler(Screened screened, const ProfileOptions& options, const Runtime& runtime)
    : known_(std::move(screened.traces)),
      left_out_(screened.left_out),
      options_(options),
      runtime_(runtime),
      plan_(options.network, known_.traces().samples(), Target{options.leakage}.classes()),
      data_(training_data(known_.traces(), runtime)),
      validation_(known_.slice(data_.training.traces().size(), data_.validation.traces().size())) {}

Model Profiler::make_model(const std::string& simulation) {
  Provenance provenance{.sidelight_version = std::string(version),
                        .trace_file = std::filesystem::path(known_.traces().file()).filename().string(),
                        .simulation = simulation,
                        .training_traces = data_.training.traces().size(),
                        .validation_traces = data_.validation.traces().size(),
                        .key_bytes = known_.key_bytes(),
                        .training = options_.training.resolved(plan_, data_.training.traces().size()),
                        .threads = runtime_.threads,
                        .last_trace = known_.traces().position(known_.traces().size() - 1),
                        .left_out = left_out_};
  take_fingerprints(known_.texts(), data_.training, provenance.fingerprints);
  take_fingerprints(validation_.texts(), data_.validation, provenance.fingerprints);
  std::vector<Hypothesis> hypotheses;
  hypotheses.reserve(options_.bytes.size());
  for (const std::size_t byte : options_.bytes) hypotheses.push_back({byte});
  return {std::move(provenance), train(hypotheses, "Training")};
}

std::vector<Predictor> Profiler::train(std::span<const Hypothesis> hypotheses, std::string_view stage) {
  std::vector<nn::Task> tasks;
  for (const Hypothesis& hypothesis : hypotheses) {
    const Target target{options_.leakage, hypothesis.byte};
    const std::vector<std::uint8_t> labels = known_.labels(target, hypothesis.offset);
    const auto split = labels.begin() + data_.training.traces().size();
    const std::uint64_t stream = target.byte + aes::block_bytes * hypothesis.offset;
    tasks.push_back({{labels.begin(), split}, {split, labels.end()}, target.natural_prior(), stream});
  }
  std::vector<nn::TrainedNetwork> trained = nn::train(plan_, data_, tasks, options_.training, runtime_, stage);
  std::vector<Predictor> predictors;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Target target{options_.leakage, hypotheses[i].byte};
    predictors.push_back({target, data_.standardisation, options_.network, std::move(trained[i]),
                          EffectivePrior::of(tasks[i].training_labels, target.classes()),
                          known_.common_key_bytes(target.byte)});
  }
  return predictors;
}

Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime) {
  const TraceFile file = open_traces(input.file, input.side_files);
  const KnownTraces known(profiling_part(file, input.attack_traces), options.leakage, input.key);
  // A file with two groups may have one key in the other.
  if (!file.attack_traces) check_key_applies(input, {&known});
  return Profiler(screen_for_profiling(known, runtime), options, runtime).make_model(file.simulation);
}

}  // namespace sidelight
