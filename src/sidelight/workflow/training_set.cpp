#include "sidelight/workflow/training_set.hpp"

#include <algorithm>
#include <utility>

namespace sidelight {

nn::TrainingData training_data(const TraceSet& profiling_traces, const Runtime& runtime) {
  const std::size_t split = training_count(profiling_traces.size());
  TraceStream training(profiling_traces.slice(0, split), runtime.memory - runtime.memory / 10, runtime);
  TraceStream validation(profiling_traces.slice(split, profiling_traces.size() - split), runtime.memory / 10, runtime);
  Standardisation standardisation = Standardisation::fit(training, runtime);
  if (std::ranges::max(standardisation.scale()) == 0) {
    throw Error(profiling_traces.file(),
                "its profiling traces are all the same, as from a dead probe; check the capture");
  }
  return {std::move(training), std::move(validation), std::move(standardisation)};
}

nn::Task task_for(const KnownTraces& known, const Target& target, std::uint8_t offset) {
  const std::vector<std::uint8_t> labels = known.labels(target, offset);
  const auto split = labels.begin() + training_count(labels.size());
  return {
      {labels.begin(), split}, {split, labels.end()}, target.natural_prior(), target.byte + aes::block_bytes * offset};
}

EffectivePrior effective_prior(const nn::Task& task, const nn::TrainingOptions& options) {
  EffectivePrior seen = EffectivePrior::of(task.training_labels, task.natural_prior.size());
  if (!options.ignores_prior()) return seen;
  std::vector<double> counts = seen.class_counts();
  const double each =
      static_cast<double>(task.training_labels.size()) / (counts.size() - std::ranges::count(counts, 0));
  for (double& count : counts) count = count > 0 ? each : 0;
  return EffectivePrior(std::move(counts));
}

}  // namespace sidelight
