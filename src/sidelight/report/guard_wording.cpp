#include "sidelight/report/guard_wording.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sidelight/core/text.hpp"

namespace sidelight {
namespace {

const Detection* find_row(const GuardTest& test, const Detection& like, Outcome outcome) {
  const auto found = std::ranges::find_if(test.detections, [&](const Detection& row) {
    return row.label == like.label && row.method == like.method && row.held_out == like.held_out &&
           row.outcome == outcome;
  });
  return found == test.detections.end() ? nullptr : &*found;
}

std::string name_of(const Detection& row) {
  if (row.held_out)
    return fmt::format("{} ({}held out)", row.method.empty() ? row.label : row.method,
                       row.method.empty() ? "" : row.label + ", ");
  if (!row.method.empty()) return "   " + row.method;
  return row.label.empty() ? "all attacks" : row.label;
}

std::string cell_of(const Detection* part) {
  return part == nullptr ? "-"
                         : fmt::format("{} ({})", percent(part->at_quoted_rate.value_or(part->alarms.value)),
                                       with_commas(part->traces));
}

std::string judges_of(const guard::Detector& detector) {
  std::vector<std::string> parts;
  if (const std::size_t count = detector.specialists.size(); count > 0 && detector.classes.count() > 1) {
    parts.push_back(count == 1 ? "residual against the victim's template"
                               : fmt::format("residuals against the templates of {} victims", count));
  }
  if (detector.novelty) parts.emplace_back("novelty");
  for (const guard::Judge& judge : detector.judges) {
    const auto* blocks = std::get_if<guard::Blocks>(&judge.view);
    parts.push_back(blocks == nullptr
                        ? std::string(guard::view_names.at(judge.view.index()))
                        : fmt::format("{} of {}, then {}", counted(blocks->steps, "block"), with_commas(blocks->window),
                                      counted(judge.plan(detector.classes).trainable_parameters(), "parameter")));
  }
  return fmt::format("{}: {}; {:.2g} GFLOP a trace", detector.origin.preset, fmt::join(parts, ", "),
                     detector.flops() / 1e9);
}

}  // namespace

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

TextTable detector_table(const guard::Detector& detector) {
  const guard::Origin& from = detector.origin;
  const guard::Classes& classes = detector.classes;
  TextTable table{
      {"Trained on", fmt::format("{} of {} from {}{}",
                                 counted(from.training_traces, from.simulation.empty() ? "trace" : "simulated trace"),
                                 counted(detector.samples, "sample"), from.trace_file,
                                 from.flat_traces == 0 ? "" : ", without " + counted(from.flat_traces, "flat one"))},
      {"Classes", fmt::format("{}", fmt::join(classes.names, ", "))},
      {"Detector", judges_of(detector)},
      {"Validation", fmt::format("{} balanced accuracy on {}", percent(from.validation_balanced_accuracy),
                                 counted(from.validation_traces, "other"))}};
  if (classes.count() == 1) table.pop_back();
  if (!from.adapted_to.empty()) table.push_back({"Adapted to", from.adapted_to});
  table.push_back({"Alarms", classes.benign ? fmt::format("set for {:.3g}% false alarms on {} held out from '{}'",
                                                          100 * detector.false_alarm_rate,
                                                          counted(detector.threshold_traces(), "trace"),
                                                          classes.names[*classes.benign])
                                            : "none; name the harmless class with --benign to have them"});
  return table;
}

std::string sentence_of(const GuardTest& test) {
  std::string sentence =
      fmt::format("On {}, the detector's balanced accuracy is {}",
                  counted(test.confusion.traces(), test.simulation.empty() ? "trace" : "simulated trace"),
                  percent(test.confusion.balanced_accuracy()));
  const Detection* worked = find_row(test, {}, Outcome::worked);
  const Detection* attacks = worked != nullptr ? worked : find_row(test, {}, Outcome::all);
  std::vector<std::string> alarms;
  if (attacks != nullptr)
    alarms.push_back(fmt::format("{} of {}", percent(attacks->alarms.value),
                                 worked != nullptr ? "the attacks that worked" : "attacks"));
  if (test.false_alarm_rate) alarms.push_back(percent(test.false_alarm_rate->value) + " of benign queries");
  return alarms.empty() ? sentence + "."
                        : fmt::format("{}. It raised an alarm on {}.", sentence, fmt::join(alarms, ", and on "));
}

std::vector<std::string> notes_of(const GuardTest& test) {
  std::vector<std::string> notes;
  if (test.simulated && test.simulation.empty())
    notes.emplace_back("The detector was trained on simulated traces, and these are not marked as simulated.");
  if (const std::size_t unknown = test.confusion.classes().size() - test.known_classes; unknown > 0) {
    notes.push_back(fmt::format("The detector was not trained on {} of these classes, so it cannot choose {}.{}",
                                unknown, unknown == 1 ? "that one" : "them",
                                test.detections.empty() ? "" : " Such traces count as attacks."));
  }
  if (test.false_alarm_rate &&
      test.false_alarm_rate->low > wilson_interval(test.stated_false_alarms, test.threshold_traces).high) {
    notes.push_back(
        fmt::format("The threshold was set for {:.3g}% false alarms, so these benign traces differ from those it was "
                    "set on. Train on some like them.",
                    100 * test.stated_false_alarms));
  }
  if (test.trained_on > 0)
    notes.push_back(fmt::format("Left out: {} that the detector was trained on, or that share a source with those.",
                                counted(test.trained_on, "trace")));
  if (test.flat > 0) {
    notes.push_back(fmt::format("{} had one value from end to end, as from a dead sensor.{}",
                                counted(test.flat, "trace"), test.detections.empty() ? "" : " Each raised an alarm."));
  }
  if (test.faint > 0)
    notes.push_back(
        fmt::format("{} matched the victim only faintly, as through another sensor. `sidelight guard adapt` sets the "
                    "thresholds for that one.",
                    counted(test.faint, "trace")));
  if (test.strangers > 0)
    notes.push_back(fmt::format("{} matched no enrolled victim, and had the less accurate general judgement.",
                                counted(test.strangers, "trace")));
  return notes;
}

std::string accuracies_of(const GuardTest& test) {
  const Estimate accuracy = test.confusion.accuracy();
  return fmt::format("Accuracy {} (95% interval {} to {}); balanced {}{}.", percent(accuracy.value),
                     percent(accuracy.low), percent(accuracy.high), percent(test.confusion.balanced_accuracy()),
                     test.merged_balanced_accuracy
                         ? "; with adversarial and extraction merged, " + percent(*test.merged_balanced_accuracy)
                         : "");
}

TextTable confusion_table(const GuardTest& test) {
  const guard::Confusion& confusion = test.confusion;
  TextTable table{{"True class"}};
  table.front().insert(table.front().end(), confusion.classes().begin(), confusion.classes().end());
  table.front().emplace_back("Recall");
  for (std::size_t truth = 0; truth < confusion.classes().size(); ++truth) {
    std::vector<std::string>& row = table.emplace_back(1, confusion.classes()[truth]);
    for (const std::size_t count : confusion.counts()[truth]) row.push_back(with_commas(count));
    const std::optional<double> recall = confusion.recall(truth);
    row.push_back(recall ? percent(*recall) : "-");
  }
  return table;
}

TextTable detection_table(const GuardTest& test, bool by_method) {
  const bool outcomes =
      std::ranges::any_of(test.detections, [](const Detection& row) { return row.outcome != Outcome::all; });
  // With under 100 benign traces there is no point at 1%, and the outcomes are those of the detector's own alarms.
  const bool quoted =
      std::ranges::any_of(test.detections, [](const Detection& row) { return row.at_quoted_rate.has_value(); });
  TextTable table{{"Queries", "Traces", "Alarms"}};
  if (quoted) table.front().emplace_back("Caught at 1%");
  const bool novelty =
      std::ranges::any_of(test.detections, [](const Detection& row) { return row.by_novelty.has_value(); });
  if (novelty) table.front().emplace_back("By novelty");
  if (outcomes) table.front().insert(table.front().end(), {"If it worked", "If it failed"});
  for (const Detection& row : test.detections) {
    if (row.outcome != Outcome::all || !(by_method || row.held_out || row.method.empty())) continue;
    table.push_back({name_of(row), with_commas(row.traces), percent(row.alarms.value)});
    if (quoted) table.back().push_back(row.at_quoted_rate ? percent(*row.at_quoted_rate) : "-");
    if (novelty) table.back().push_back(row.by_novelty ? percent(*row.by_novelty) : "-");
    if (outcomes)
      table.back().insert(table.back().end(), {cell_of(find_row(test, row, Outcome::worked)),
                                               cell_of(find_row(test, row, Outcome::failed))});
  }
  return table;
}

}  // namespace sidelight
