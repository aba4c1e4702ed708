#include "sidelight/workflow/profile.hpp"

#include <utility>

#include "sidelight/core/version.hpp"
#include "sidelight/workflow/fingerprints.hpp"

namespace sidelight {
namespace {

nn::TrainingData prepare(const KnownTraces& known, const Runtime& runtime) {
  const TraceSet& traces = known.traces();
  if (!known.has_key())
    throw Error(traces.file(), "has no key, which profiling needs; give it with --key HEX or --keys FILE");
  const std::size_t held_out = traces.size() / 10;
  TraceStream training(traces.slice(0, traces.size() - held_out), runtime.memory - runtime.memory / 10, runtime);
  TraceStream validation(traces.slice(traces.size() - held_out, held_out), runtime.memory / 10, runtime);
  Standardisation standardisation = Standardisation::fit(training, runtime);
  if (std::ranges::max(standardisation.scale()) == 0) {
    throw Error(traces.file(), "its profiling traces are all the same, as from a dead probe; check the capture");
  }
  return {std::move(training), std::move(validation), std::move(standardisation)};
}

}  // namespace

Profiler::Profiler(const KnownTraces& known, const ProfileOptions& options, const Runtime& runtime)
    : known_(known),
      options_(options),
      runtime_(runtime),
      plan_(options.network, known.traces().samples(), Target{options.leakage}.classes()),
      data_(prepare(known, runtime)) {
  const ByteRows& texts = known.texts();
  validation_texts_ = {texts.width,
                       {texts.bytes.end() - data_.validation.traces().size() * texts.width, texts.bytes.end()}};
}

Model Profiler::make_model(const std::string& simulation) {
  Provenance provenance{.sidelight_version = std::string(version),
                        .trace_file = std::filesystem::path(known_.traces().file()).filename().string(),
                        .simulation = simulation,
                        .training_traces = data_.training.traces().size(),
                        .validation_traces = data_.validation.traces().size(),
                        .key_bytes = known_.key_bytes(),
                        .training = options_.training.resolved(plan_, data_.training.traces().size()),
                        .threads = runtime_.threads};
  take_fingerprints(known_.texts(), data_.training, provenance.fingerprints);
  take_fingerprints(validation_texts_, data_.validation, provenance.fingerprints);
  std::vector<Hypothesis> hypotheses;
  hypotheses.reserve(options_.bytes.size());
  for (const std::size_t byte : options_.bytes) hypotheses.push_back({byte});
  return {std::move(provenance), train(hypotheses, "Training")};
}

std::vector<Predictor> Profiler::train(std::span<const Hypothesis> hypotheses, std::string_view stage) {
  std::vector<nn::Task> tasks;
  for (const Hypothesis& hypothesis : hypotheses) {
    const Target target{options_.leakage, hypothesis.byte};
    const std::vector<std::uint8_t> labels = known_.labels(target, hypothesis.wrong_key);
    const auto split = labels.begin() + data_.training.traces().size();
    const std::uint64_t stream =
        target.byte + (hypothesis.wrong_key ? aes::block_bytes * (*hypothesis.wrong_key + 1) : 0);
    tasks.push_back({{labels.begin(), split}, {split, labels.end()}, target.natural_prior(), stream});
  }
  std::vector<nn::TrainedNetwork> trained = nn::train(plan_, data_, tasks, options_.training, runtime_, stage);
  std::vector<Predictor> predictors;
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const Target target{options_.leakage, hypotheses[i].byte};
    predictors.push_back({target, data_.standardisation, options_.network, std::move(trained[i]),
                          EffectivePrior::of(tasks[i].training_labels, target.classes()),
                          known_.fixed_key_byte(target.byte)});
  }
  return predictors;
}

Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime) {
  const TraceFile file = open_traces(input.file, input.side_files);
  const KnownTraces known(profiling_part(file, input.attack_traces), options.leakage, input.key);
  // A file with two groups may have one key in the other.
  if (!file.attack_traces) check_key_applies(input, {&known});
  return Profiler(known, options, runtime).make_model(file.simulation);
}

}  // namespace sidelight
