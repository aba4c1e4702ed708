#include "sidelight/report/evaluation_report.hpp"

#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/report/assets.hpp"
#include "sidelight/report/byte_table.hpp"
#include "sidelight/report/documents.hpp"

namespace sidelight {
namespace {

std::string describe_transforms(const Model& model) {
  std::string linear = "each sample standardised by its mean and deviation over the training traces (linear)";
  if (!model.aligned) return linear;
  const Alignment& alignment = model.aligned->alignment;
  return fmt::format("{} shifted by up to {} to match a reference (not linear), then {}",
                     alignment.elastic ? "each piece of 16 samples" : "each trace", counted(alignment.reach, "sample"),
                     linear);
}

std::string describe_method(const Model& model) {
  const nn::TrainingOptions& training = model.provenance.training;
  if (const auto effort = model.provenance.effort)
    return fmt::format("the default search at effort {}, seed {}", *effort, training.seed);
  const Member& member = model.predictors.front().members.front();
  const nn::Plan plan = member.plan(model.samples());
  const double decay = training.weight_decay.value_or(0);
  return fmt::format(
      "{}, then a softmax over {} classes; {}. Loss {}, balance {}, shifts of {}. {} at {:.3g} ({}), batches of {}, "
      "{}the best of {} on validation traces, seed {}",
      nn::describe(member.network), plan.classes(), counted(plan.trainable_parameters(), "parameter"),
      nn::loss_names.of(training.loss), nn::balance_names.of(training.balance), training.most_shift,
      decay > 0 ? fmt::format("AdamW with decay {:.3g}", decay) : "Adam", training.learning_rate.value_or(0),
      nn::schedule_names.of(training.schedule), training.batch_size,
      training.average_weights ? "weights averaged over each epoch, " : "", counted(training.epochs, "epoch"),
      training.seed);
}

TextTable settings_table(const Evaluation& evaluation, const RunRecord& run) {
  const Provenance& from = evaluation.model.provenance;
  const AttackSet& set = evaluation.attack_set;
  const auto origin = [](const std::string& simulation) { return simulation.empty() ? "" : " (" + simulation + ")"; };
  const std::string curves =
      fmt::format("{} likelihood; {}, seed {}", likelihood_names.of(evaluation.options.likelihood),
                  counted(evaluation.options.draws.count, "draw"), evaluation.options.draws.seed);
  if (!from.foreign.empty()) {
    return {{"Model", from.foreign + ", which was made elsewhere"},
            {"Attack traces", fmt::format("{} from {}{}, starting at number {}", with_commas(set.traces), set.file,
                                          origin(set.simulation), set.first)},
            {"Leakage model", evaluation.model.leakage().name()},
            {"Curves", curves},
            {"Program", describe(run)}};
  }
  return {
      {"Profiling traces",
       fmt::format("{} for training and {} for validation, of {}, from {}{}", with_commas(from.training_traces),
                   with_commas(from.validation_traces), counted(evaluation.model.samples(), "sample"), from.trace_file,
                   origin(from.simulation))},
      {"Attack traces",
       fmt::format("{} from {}{}, starting at number {}; {:.2f} standard deviations from the profiling traces",
                   with_commas(set.traces), set.file, origin(set.simulation), set.first, set.shift)},
      {"Leakage model", evaluation.model.leakage().name()},
      {"Transforms", (evaluation.model.transforms.empty() ? "" : describe(evaluation.model.transforms) + ", then ") +
                         describe_transforms(evaluation.model)},
      {"Method", describe_method(evaluation.model)},
      {"Curves", curves},
      {"Program", describe(run)}};
}

Page page_of(const Evaluation& evaluation, const RunRecord& run) {
  TextTable rows = byte_table(evaluation);
  const std::vector<std::string> headings = rows.front();
  rows.erase(rows.begin());
  const Json values{{"name", std::filesystem::path(evaluation.attack_set.file).filename().string()},
                    {"verdict", verdict_names.of(evaluation.verdict)},
                    {"sentence", evaluation.sentence},
                    {"notes", evaluation.notes},
                    {"key", evaluation.guess.describe()},
                    {"key_rank", key_rank_line(evaluation)},
                    {"searched", evaluation.model.provenance.effort.has_value()},
                    {"scouted", !evaluation.model.provenance.leakages.empty()},
                    {"located", !evaluation.evidence.bytes.empty()},
                    {"simulated", evaluation.simulated()},
                    {"measured", evaluation.bytes.front().measurement.has_value()},
                    {"headings", headings},
                    {"rows", rows},
                    {"command", run.command},
                    {"settings", settings_table(evaluation, run)}};
  return {assets::evaluation_page(), assets::evaluation_script(), values, document_of(evaluation, run)};
}

TextTable curves_csv(const Evaluation& evaluation) {
  TextTable csv{{"byte", "likelihood", "traces", "success_rate", "success_rate_low", "success_rate_high",
                 "guessing_entropy", "guessing_entropy_low", "guessing_entropy_high", "simulated"}};
  for (const ByteResult& byte : evaluation.bytes) {
    if (!byte.measurement) continue;
    const Measurement& measured = *byte.measurement;
    for (const auto& [name, likelihood] : likelihood_names.entries) {
      const RankCurve& curve = measured.curve(likelihood);
      for (std::size_t i = 0; i < curve.traces.size(); ++i) {
        std::vector<std::string>& row = csv.emplace_back();
        row = {std::to_string(byte.index), std::string(name), std::to_string(curve.traces[i])};
        for (const Estimate& own : {curve.success_rate[i], curve.guessing_entropy[i]}) {
          for (const double value : {own.value, own.low, own.high}) row.push_back(fmt::format("{:g}", value));
        }
        row.push_back(fmt::to_string(evaluation.simulated()));
      }
    }
  }
  return csv;
}

}  // namespace

Report report_of(const Evaluation& evaluation, const RunRecord& run) {
  return {[&] { return document_of(evaluation, run); }, [&] { return page_of(evaluation, run); },
          [&] { return curves_csv(evaluation); }};
}

}  // namespace sidelight
