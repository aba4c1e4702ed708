#include "summaries.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sidelight/core/text.hpp"
#include "sidelight/report/byte_table.hpp"
#include "sidelight/report/classical_reports.hpp"
#include "sidelight/report/guard_wording.hpp"
#include "sidelight/study/study_report.hpp"
#include "terminal.hpp"

namespace sidelight::cli {
namespace {

std::string aligned(const TextTable& table) {
  std::vector<std::size_t> widths(table.front().size());
  for (const auto& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : table) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) text += fmt::format("{:{}}  ", printable(row[i]), widths[i]);
    text += printable(row.back()) + "\n";
  }
  return text;
}

// Nothing for what was not written.
std::string line_for(std::string_view heading, const std::filesystem::path& path) {
  return path.empty() ? "" : fmt::format("{}: {}\n", heading, printable(path.string()));
}

std::string summary_of_imported(const Model& model) {
  const Predictor& only = model.predictors.front();
  const nn::Plan plan = only.members.front().plan(model.samples());
  return aligned(
      {{"Imported from", model.provenance.foreign},
       {"Network", fmt::format("{} dense({}) softmax", nn::describe(only.members.front().network), plan.classes())},
       {"Size", fmt::format("{}, for {}", counted(plan.trainable_parameters(), "parameter"),
                            counted(model.samples(), "sample"))},
       {"Labels", fmt::format("{} of {}", model.leakage().name(),
                              model.provenance.any_byte ? "the key byte that an attack names with --byte"
                                                        : fmt::format("key byte {}", only.target.byte))}});
}

}  // namespace

std::string summary_of_victim(const Json& manifest, const std::filesystem::path& path) {
  return aligned({{"Network", fmt::format("{} dense({}) softmax", manifest.at("network").get<std::string>(),
                                          manifest.at("classes").get<int>())},
                  {"Accuracy", fmt::format("{} in int8, on {}", percent(manifest.at("accuracy")),
                                           manifest.at("images").get<std::string>())},
                  {"Victim", path.string()}});
}

std::string summary_of(const Sheet& sheet, const std::filesystem::path& report) {
  const std::string sentence = printable(sheet.sentence);
  std::string text = sheet.headed ? sentence + "\n\n" + aligned(sheet.table)
                                  : aligned(sheet.table) + (sentence.empty() ? "" : "\n" + sentence + "\n");
  for (const std::string& note : sheet.notes) text += "\n" + printable(note) + "\n";
  return text + line_for("\nReport", report);
}

std::string summary_of(const FileSummary& file) { return summary_of(sheet_of(file, false), {}); }

std::string summary_of(const SetRecord& converted, FileSummary written) {
  written.notes = converted.notes;
  for (const Transform& step : converted.transforms) {
    if (!step.alignment) continue;
    const Columns compared = step.alignment->compared();
    written.notes.push_back(
        step.alignment->reach == 0
            ? "The traces seem aligned already, and were not moved. Name a pattern with --reference, or try --elastic."
            : fmt::format("Aligned {} on samples {}:{}. In a sample of the traces, shifts of {} to {} removed {:.0f}% "
                          "of the variance.",
                          step.alignment->elastic ? "piece by piece" : "by whole shifts", compared.first,
                          compared.end(), step.effect.earliest, step.effect.latest,
                          100 * (1 - step.effect.variance_left)));
  }
  return summary_of(written);
}

std::string summary_of(const Calibration& calibration) {
  TextTable table{{"Sensor", "Coarse", "Fine", "Mean count"}};
  for (const auto& [delay, mean] : calibration.sensors)
    table.push_back({with_commas(table.size() - 1), with_commas(delay.coarse), with_commas(delay.fine),
                     fmt::format("{:.1f} of {}", mean, calibration.shape.taps)});
  return fmt::format("Calibrated {}.\n\n{}\nThe same again: --delays {}\n", printable(calibration.device),
                     aligned(table), calibration.delays);
}

std::string summary_of(const ExportedQueries& exported) {
  std::vector<std::string> classes;
  for (const auto& [name, threat] : guard::threat_names.entries) {
    if (const std::size_t count = exported.by_class.at(static_cast<std::size_t>(threat)); count > 0)
      classes.push_back(fmt::format("{} {}", with_commas(count), name));
  }
  return aligned({{"Victim", fmt::format("{}, {} right in int8", exported.victim, percent(exported.accuracy))},
                  {"Queries", fmt::format("{}", fmt::join(classes, ", "))},
                  {"Folder", exported.folder.string()}});
}

std::string summary_of(const Joined& joined, const FileSummary& file) {
  std::string text = summary_of(file);
  if (joined.broken > 0)
    text += fmt::format("\nLeft out: {} that lost readings, or in which the sensor or trigger stuck.\n",
                        counted(joined.broken, "inference"));
  if (const std::size_t absent = joined.queries - joined.traces - joined.broken; absent > 0)
    text += fmt::format("\nThe captures do not reach {} of the queries.\n", with_commas(absent));
  return text;
}

std::string summary_of(const Model& model, const std::filesystem::path& saved_at) {
  const Provenance& from = model.provenance;
  if (!from.foreign.empty()) return summary_of_imported(model) + line_for("\nModel", saved_at);
  const std::string left_out = from.left_out.describe();
  return fmt::format(
      "Trained on {} and validated on {}, under the {} model.{}{}\n\n{}{}",
      counted(from.training_traces, from.simulation.empty() ? "trace" : "simulated trace"),
      with_commas(from.validation_traces), model.leakage().name(),
      left_out.empty() ? "" : " Left out: " + left_out + ".",
      from.key_contradicted ? " The key does not turn the plaintexts into the ciphertexts; check it." : "",
      aligned(predictor_table(model)), line_for("\nModel", saved_at));
}

std::string summary_of(const Evaluation& evaluation, const std::filesystem::path& report) {
  std::string text = evaluation.sentence + "\n\n" + aligned(byte_table(evaluation)) + "\n";
  for (const std::string& note : evaluation.notes) text += printable(note) + "\n\n";
  if (const std::string rank = key_rank_line(evaluation); !rank.empty()) text += "Key rank: " + rank + "\n";
  if (const std::string key = evaluation.guess.describe(); !key.empty()) text += "Best guess: " + key + "\n";
  return text + line_for("Report", report);
}

std::string summary_of(const guard::Detector& detector, const std::filesystem::path& saved_at) {
  TextTable table = detector_table(detector);
  if (!saved_at.empty()) table.push_back({"Model", saved_at.string()});
  return aligned(table);
}

std::string summary_of(const GuardTest& test, const std::filesystem::path& report) {
  // A wider matrix would not fit a terminal.
  constexpr std::size_t most_classes_shown = 12;
  std::string text = sentence_of(test) + "\n\n";
  if (test.confusion.classes().size() <= most_classes_shown) text += aligned(confusion_table(test)) + "\n";
  text += accuracies_of(test) + "\n\n";
  if (!test.detections.empty()) text += aligned(detection_table(test, false)) + "\n";
  for (const std::string& note : notes_of(test)) text += note + "\n\n";
  return text + line_for("Report", report);
}

std::string summary_of(const Explanation& explanation, const std::filesystem::path& report) {
  TextTable table{{explanation.of_detector ? "Class" : "Predictor",
                   explanation.simulated ? "Simulated traces" : "Traces", "Looks most at sample"}};
  for (const Heat& heat : explanation.heats)
    table.push_back({heat.name, with_commas(heat.traces_in_mean), with_commas(explanation.peak_sample(heat))});
  return aligned(table) + line_for("\nReport", report);
}

std::string summary_of(const study::Study& study, const std::filesystem::path& report) {
  // More would be a wall of text.
  constexpr std::size_t most_rows_shown = 24;
  std::size_t rows = 0;
  for (const study::Findings& findings : study.experiments) rows += findings.rows.size();
  std::string text = fmt::format("{}: {}, of which {} ran now.\n\n", printable(study.title), counted(study.jobs, "job"),
                                 with_commas(study.jobs_run));
  for (const study::Findings& findings : study.experiments) {
    if (rows > most_rows_shown || findings.rows.empty()) continue;
    text += (findings.experiment.title.empty() ? "" : printable(findings.experiment.title) + "\n") +
            aligned(table_of(findings, study.guards)) + "\n";
  }
  for (const std::string& note : study.notes) text += printable(note) + "\n\n";
  return text + line_for("Report", report);
}

}  // namespace sidelight::cli
