#include "sidelight/report/guard_report.hpp"

#include <fmt/format.h>

#include "sidelight/model/detector_file.hpp"
#include "sidelight/report/assets.hpp"
#include "sidelight/report/guard_wording.hpp"

namespace sidelight {
namespace {

void add_estimate(Json& to, const std::string& name, const std::optional<Estimate>& estimate) {
  to[name] = estimate ? Json(estimate->value) : Json();
  to[name + "_low"] = estimate ? Json(estimate->low) : Json();
  to[name + "_high"] = estimate ? Json(estimate->high) : Json();
}

Json entry_of(const Detection& row) {
  Json entry{{"class", or_null(row.label)}, {"method", or_null(row.method)}, {"outcome", outcome_names.of(row.outcome)},
             {"benign", row.benign},        {"held_out", row.held_out},      {"traces", row.traces}};
  add_estimate(entry, "alarm_rate", row.alarms);
  entry["detection_at_1_percent"] = or_null(row.at_quoted_rate);
  entry["novelty_at_1_percent"] = or_null(row.by_novelty);
  entry["area_under_roc"] = row.roc ? Json(row.roc->area()) : Json();
  entry["roc"] = row.roc ? Json{{"false_alarms", row.roc->false_alarms}, {"detection", row.roc->detection}} : Json();
  return entry;
}

TextTable csv_of(const GuardTest& test) {
  const std::string simulated = fmt::to_string(test.simulated);
  if (test.detections.empty()) {
    const std::vector<std::string>& names = test.confusion.classes();
    TextTable csv{{"class", "chosen", "traces", "simulated"}};
    for (std::size_t truth = 0; truth < names.size(); ++truth) {
      for (std::size_t chosen = 0; chosen < names.size(); ++chosen) {
        csv.push_back({inert_cell(names[truth]), inert_cell(names[chosen]),
                       std::to_string(test.confusion.counts()[truth][chosen]), simulated});
      }
    }
    return csv;
  }
  TextTable csv{{"class", "method", "outcome", "held_out", "traces", "alarm_rate", "detection_at_1_percent",
                 "area_under_roc", "simulated"}};
  for (const Detection& row : test.detections) {
    csv.push_back({inert_cell(row.label), inert_cell(row.method), outcome_names.of(row.outcome),
                   fmt::to_string(row.held_out), std::to_string(row.traces), fmt::format("{:g}", row.alarms.value),
                   row.at_quoted_rate ? fmt::format("{:g}", *row.at_quoted_rate) : "",
                   row.roc ? fmt::format("{:g}", row.roc->area()) : "", simulated});
  }
  return csv;
}

}  // namespace

Json document_of(const GuardTest& test, const guard::Detector& detector, const RunRecord& run) {
  const guard::Confusion& confusion = test.confusion;
  Json document{{"sentence", sentence_of(test)},
                {"notes", notes_of(test)},
                {"simulated", test.simulated},
                {"traces", confusion.traces()}};
  add_estimate(document, "accuracy", confusion.accuracy());
  document["balanced_accuracy"] = confusion.balanced_accuracy();
  document["merged_balanced_accuracy"] = or_null(test.merged_balanced_accuracy);
  add_estimate(document, "false_alarm_rate", test.false_alarm_rate);
  document["stated_false_alarm_rate"] = detector.classes.benign ? Json(test.stated_false_alarms) : Json();
  document["classes"] = confusion.classes();
  document["confusion"] = confusion.counts();
  for (std::size_t c = 0; c < confusion.classes().size(); ++c)
    document["recall"].push_back(or_null(confusion.recall(c)));
  document["detection"] = Json::array();
  for (const Detection& row : test.detections) document["detection"].push_back(entry_of(row));
  document["test"] = {{"file", test.file},
                      {"simulation", or_null(test.simulation)},
                      {"trained_on", test.trained_on},
                      {"flat", test.flat},
                      {"faint", test.faint},
                      {"strangers", test.strangers}};
  document["run"] = document_of(run);
  document["model"] = manifest_of(detector);
  return document;
}

Report report_of(const GuardTest& test, const guard::Detector& detector, const RunRecord& run) {
  const auto page = [&] {
    TextTable settings = detector_table(detector);
    settings.push_back(
        {"Tested on", test.simulation.empty() ? test.file : fmt::format("{} ({})", test.file, test.simulation)});
    settings.push_back({"Program", describe(run)});
    const Json values{{"name", std::filesystem::path(test.file).filename().string()},
                      {"simulated", test.simulated},
                      {"sentence", sentence_of(test)},
                      {"notes", notes_of(test)},
                      {"accuracies", accuracies_of(test)},
                      {"confusion", confusion_table(test)},
                      {"detections", detection_table(test, true)},
                      {"command", run.command},
                      {"settings", settings}};
    return Page{assets::guard_page(), assets::guard_script(), values, document_of(test, detector, run)};
  };
  return {[&] { return document_of(test, detector, run); }, page, [&] { return csv_of(test); }};
}

}  // namespace sidelight
