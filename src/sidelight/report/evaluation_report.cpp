#include "sidelight/report/evaluation_report.hpp"

#include <fmt/format.h>

#include <inja/inja.hpp>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/report/assets.hpp"
#include "sidelight/report/byte_table.hpp"
#include "sidelight/report/documents.hpp"

namespace sidelight {
namespace {

TextTable settings_table(const Evaluation& evaluation, const Json& document) {
  const Provenance& from = evaluation.model.provenance;
  const Predictor& predictor = evaluation.model.predictors.front();
  const nn::TrainingOptions& training = from.training;
  const AttackSet& set = evaluation.attack_set;
  const auto origin = [](const std::string& simulation) { return simulation.empty() ? "" : " (" + simulation + ")"; };
  const double decay = training.weight_decay.value_or(0);
  const Json& run = document["run"];
  return {{"Profiling traces",
           fmt::format("{} for training and {} for validation, of {}, from {}{}", with_commas(from.training_traces),
                       with_commas(from.validation_traces), counted(evaluation.model.samples(), "sample"),
                       from.trace_file, origin(from.simulation))},
          {"Attack traces",
           fmt::format("{} from {}{}, starting at number {}; {:.2f} standard deviations from the profiling traces",
                       with_commas(set.traces), set.file, origin(set.simulation), set.first, set.shift)},
          {"Leakage model", leakage_names.of(evaluation.model.leakage())},
          {"Transforms", "each sample standardised by its mean and deviation over the training traces (linear)"},
          {"Network",
           fmt::format("{}, then a softmax over {} classes; {}", nn::describe(predictor.network),
                       predictor.target.classes(), counted(predictor.plan().trainable_parameters(), "parameter"))},
          {"Training",
           fmt::format("{} at {:.3g} ({}), batches of {}, {}the best of {} on validation traces, seed {}",
                       decay > 0 ? fmt::format("AdamW with decay {:.3g}", decay) : "Adam",
                       training.learning_rate.value_or(0), nn::schedule_names.of(training.schedule),
                       training.batch_size, training.average_weights ? "weights averaged over each epoch, " : "",
                       counted(training.epochs, "epoch"), training.seed)},
          {"Curves", fmt::format("{} likelihood; {}, seed {}", likelihood_names.of(evaluation.options.likelihood),
                                 counted(evaluation.options.draws.count, "draw"), evaluation.options.draws.seed)},
          {"Program", fmt::format("Sidelight {}, {}, {} kernels, {} MB for traces",
                                  run["sidelight_version"].get<std::string>(), counted(run["threads"], "thread"),
                                  run["kernels"].get<std::string>(), run["memory_mb"].get<std::size_t>())}};
}

// JSON that cannot end its script element, whatever a file was called.
std::string script_safe(const Json& document) {
  std::string safe;
  for (const char c : to_text(document)) safe += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return safe;
}

std::string page_of(const Evaluation& evaluation, const RunRecord& run) {
  const Json document = document_of(evaluation, run);
  TextTable rows = byte_table(evaluation);
  const std::vector<std::string> headings = rows.front();
  rows.erase(rows.begin());
  const Json values{{"name", std::filesystem::path(evaluation.attack_set.file).filename().string()},
                    {"verdict", verdict_names.of(evaluation.verdict)},
                    {"sentence", evaluation.sentence},
                    {"notes", evaluation.notes},
                    {"key", key_line(evaluation)},
                    {"simulated", evaluation.simulated()},
                    {"measured", evaluation.bytes.front().measurement.has_value()},
                    {"headings", headings},
                    {"rows", rows},
                    {"command", run.command},
                    {"settings", settings_table(evaluation, document)}};
  inja::Environment templates;
  templates.set_html_autoescape(true);
  // By way of text, which makes every name valid UTF-8.
  const std::string body = templates.render(assets::evaluation_page(), inja::json::parse(to_text(values)));
  const std::size_t head_end = body.find("</head>");
  return fmt::format(
      "{}<style>\n{}</style>\n{}<script type=\"application/json\" "
      "id=\"result\">{}</script>\n<script>{}</script>\n<script>\n{}</script>\n",
      body.substr(0, head_end), assets::style(), body.substr(head_end), script_safe(document), assets::plotly(),
      assets::evaluation_script());
}

std::string curves_csv(const Evaluation& evaluation) {
  std::string csv =
      "byte,likelihood,traces,success_rate,success_rate_low,success_rate_high,guessing_entropy,guessing_entropy_low,"
      "guessing_entropy_high,simulated\n";
  for (const ByteResult& byte : evaluation.bytes) {
    if (!byte.measurement) continue;
    const Measurement& measured = *byte.measurement;
    for (const auto& [name, likelihood] : likelihood_names.entries) {
      const RankCurve& curve = measured.curve(likelihood);
      for (std::size_t i = 0; i < curve.traces.size(); ++i) {
        const Estimate& success = curve.success_rate[i];
        const Estimate& rank = curve.guessing_entropy[i];
        csv +=
            fmt::format("{},{},{},{:g},{:g},{:g},{:g},{:g},{:g},{}\n", byte.index, name, curve.traces[i], success.value,
                        success.low, success.high, rank.value, rank.low, rank.high, evaluation.simulated());
      }
    }
  }
  return csv;
}

}  // namespace

void write_report(const Evaluation& evaluation, const RunRecord& run, const std::filesystem::path& path) {
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".json") return write_atomically(path, to_text(document_of(evaluation, run)) + "\n");
  write_atomically(path, extension == ".csv" ? curves_csv(evaluation) : page_of(evaluation, run));
}

}  // namespace sidelight
