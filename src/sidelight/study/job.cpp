#include "sidelight/study/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sidelight/core/version.hpp"
#include "sidelight/model/manifest.hpp"

namespace sidelight::study {
namespace {

AesSimulation& simulation_of(Job& job) { return job.simulation ? *job.simulation : job.simulation.emplace(); }

std::optional<nn::Network> network_named(const std::string& text) {
  return lower_case(text) == "default" ? std::nullopt : std::optional(nn::parse_network(text));
}

// They take effect in this order, so the keys after `simulate` change its preset.
constexpr auto settings_table = std::to_array<Setting<Job>>({
    {"file", [](Job& job, const Value& value) { job.input.file = value.text(); }},
    {"plaintexts", [](Job& job, const Value& value) { job.input.reading.side_files["plaintext"] = value.text(); }},
    {"ciphertexts", [](Job& job, const Value& value) { job.input.reading.side_files["ciphertext"] = value.text(); }},
    {"keys", [](Job& job, const Value& value) { job.input.reading.side_files["key"] = value.text(); }},
    {"key", [](Job& job, const Value& value) { job.input.key = aes::parse_key(value.text()); }},
    {"optional", [](Job& job, const Value& value) { job.may_be_absent = value.flag(); }},
    {"simulate", [](Job& job, const Value& value) { job.simulation = aes_preset(value.text()); }},
    {"traces", [](Job& job, const Value& value) { simulation_of(job).traces = value.whole(1, max_traces); }},
    {"samples", [](Job& job, const Value& value) { simulation_of(job).device.samples = value.whole(1, max_samples); }},
    {"noise", [](Job& job, const Value& value) { simulation_of(job).device.noise = value.real(0, 1000); }},
    {"delay", [](Job& job, const Value& value) { simulation_of(job).device.delay = value.whole(0, 1'000'000); }},
    {"desync", [](Job& job, const Value& value) { simulation_of(job).device.desync = value.whole(0, max_samples); }},
    {"attack-traces", [](Job& job, const Value& value) { job.input.attack_traces = value.whole(2, max_traces); }},
    {"fold", [](Job& job, const Value& value) { job.input.fold = value.whole(0, max_traces); }},
    {"share", [](Job& job, const Value& value) { job.share = value.real(0.001, 1); }},
    {"leakage", [](Job& job, const Value& value) { job.aim.leakage = leakage_names.parse(value.text()); }},
    {"target", [](Job& job, const Value& value) { job.aim.targets = {value.text()}; }},
    {"mask", [](Job& job, const Value& value) { job.aim.masks = {value.text()}; }},
    {"byte", [](Job& job, const Value& value) { job.aim.bytes = std::vector{value.whole(0, aes::block_bytes - 1)}; }},
    {"transform", [](Job& job, const Value& value) { job.profiling.transforms = parse_transforms(value.text()); }},
    {"network", [](Job& job, const Value& value) { job.profiling.network = network_named(value.text()); }},
    {"effort", [](Job& job, const Value& value) { job.profiling.effort = value.whole(0, max_effort); }},
    {"epochs", [](Job& job, const Value& value) { job.profiling.training.epochs = value.whole(1, 1'000'000); }},
    {"batch-size", [](Job& job, const Value& value) { job.profiling.training.batch_size = value.whole(1, 65'536); }},
    {"learning-rate",
     [](Job& job, const Value& value) { job.profiling.training.learning_rate = value.real(1e-12, 1); }},
    {"schedule",
     [](Job& job, const Value& value) { job.profiling.training.schedule = nn::schedule_names.parse(value.text()); }},
    {"weight-decay", [](Job& job, const Value& value) { job.profiling.training.weight_decay = value.real(0, 100); }},
    {"average", [](Job& job, const Value& value) { job.profiling.training.average_weights = value.flag(); }},
    {"loss", [](Job& job, const Value& value) { job.profiling.training.loss = nn::loss_names.parse(value.text()); }},
    {"balance",
     [](Job& job, const Value& value) { job.profiling.training.balance = nn::balance_names.parse(value.text()); }},
    {"shift", [](Job& job, const Value& value) { job.profiling.training.most_shift = value.whole(0, max_samples); }},
    {"seed",
     [](Job& job,
        const Value& value) { job.profiling.training.seed = job.scoring.draws.seed = value.whole(0, INT64_MAX); }},
    {"likelihood", [](Job& job, const Value& value) { job.scoring.likelihood = likelihood_names.parse(value.text()); }},
    {"max-traces", [](Job& job, const Value& value) { job.scoring.max_traces = value.whole(1, max_traces); }},
    {"draws", [](Job& job, const Value& value) { job.scoring.draws.count = value.whole(1, 20'000); }},
    {"scored-epochs", [](Job& job, const Value& value) { job.scored_epochs = value.whole(0, 1000); }},
});

}  // namespace

Subject aes_subject() {
  return {names_in(settings_table),
          {"success-by-traces", "loss", "divergence", "heat-map", "success-by-epoch", "slices", "best-epoch"},
          [](const Json& settings) { with_settings(settings_table, settings); },
          [](const Json& settings) { job_from(settings); }};
}

Job job_from(const Json& settings) {
  Job job = with_settings(settings_table, settings);
  // Otherwise a missing file would be replaced without anyone asking for that.
  if (job.simulation && !settings.contains("simulate")) {
    throw UsageError(
        "traces, samples, noise, delay and desync change a simulation; add simulate = \"plain\", or remove them");
  }
  if (job.input.file.empty() && !job.simulation) throw UsageError("no traces are named; add file or simulate");
  if (job.profiling.lone_network() && !job.profiling.network)
    throw UsageError("loss, balance and shift are for one network; name it with network");
  if (job.simulation) job.simulation->key = job.input.key;
  take_aim(job.aim, job.profiling);
  // Unless the key `byte` or the target has named one.
  if (!job.aim.bytes && (job.aim.targets.empty() || job.profiling.bytes.size() > 1))
    job.profiling.bytes = {job.simulation ? job.simulation->device.bytes.front() : 0};
  job.profiling.training.check();
  return job;
}

Json essence_of(const Job& job) {
  Json essence{
      {"version", version},
      {"key", aes::to_hex(job.input.key)},
      {"attack_traces", or_null(job.input.attack_traces)},
      {"fold", job.input.fold},
      {"share", job.share},
      {"leakage", job.profiling.leakage ? job.profiling.leakage->name() : ""},
      {"byte", job.profiling.bytes.front()},
      {"network",
       job.profiling.network ? nn::describe(*job.profiling.network) : fmt::format("effort {}", job.profiling.effort)},
      {"glorot", job.profiling.network && job.profiling.network->initial_weights == nn::InitialWeights::glorot_uniform},
      {"training", to_json(job.profiling.training)},
      {"max_traces", or_null(job.scoring.max_traces)},
      {"draws", job.scoring.draws.count},
      {"scored_epochs", job.scored_epochs}};
  if (!job.aim.masks.empty()) essence["masks"] = job.aim.masks;
  if (!job.profiling.transforms.empty()) essence["transforms"] = describe(job.profiling.transforms);
  return essence;
}

}  // namespace sidelight::study
