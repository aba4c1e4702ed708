#include "sidelight/workflow/guard/test.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_set>

#include "sidelight/core/text.hpp"
#include "sidelight/guard/examiner.hpp"
#include "sidelight/workflow/guard/train.hpp"

namespace sidelight {
namespace {

using namespace guard;

// More than this would be a list of traces, not of methods.
constexpr std::size_t most_methods = 256;
constexpr std::size_t most_tested_classes = 512;

// Scores less the threshold, gathered for each row of the table. The keys sort as it is shown.
class Tally {
 public:
  void add(std::size_t truth, const std::string& method, bool held_out, std::optional<bool> worked, bool benign,
           double margin) {
    const auto add_to = [&](std::size_t place, bool own_held_out, const std::string& own_method) {
      margins_[{own_held_out, place, own_method, Outcome::all}].push_back(margin);
      if (worked && !benign)
        margins_[{own_held_out, place, own_method, *worked ? Outcome::worked : Outcome::failed}].push_back(margin);
    };
    if (!benign && !held_out) add_to(0, false, {});
    if (!held_out || method.empty()) add_to(truth + 1, held_out, {});
    if (!method.empty()) add_to(truth + 1, held_out, method);
  }

  std::vector<Detection> rows(const std::vector<std::string>& classes, std::size_t benign) {
    for (auto& [key, margins] : margins_) std::ranges::sort(margins, std::greater());
    const auto found = margins_.find({false, benign + 1, {}, Outcome::all});
    const std::span<const double> of_benign = found == margins_.end() ? std::span<const double>() : found->second;
    std::vector<Detection> rows;
    for (const auto& [key, margins] : margins_) {
      const auto& [held_out, place, method, outcome] = key;
      const double alarms = std::ranges::count_if(margins, [](double margin) { return margin > 0; });
      Detection& row = rows.emplace_back(Detection{place == 0 ? "" : classes[place - 1], method, outcome,
                                                   place == benign + 1, held_out, margins.size(),
                                                   wilson_interval(alarms / margins.size(), margins.size())});
      if (row.benign || of_benign.empty()) continue;
      const Roc& roc = row.roc.emplace(of_benign, margins);
      if (of_benign.size() * quoted_false_alarms >= 1) row.at_quoted_rate = roc.detection_at(quoted_false_alarms);
    }
    return rows;
  }

 private:
  std::map<std::tuple<bool, std::size_t, std::string, Outcome>, std::vector<double>> margins_;
};

}  // namespace

std::vector<std::uint32_t> fresh_traces(const Detector& detector, const LabelledTraces& data, const Runtime& runtime) {
  std::unordered_set<std::uint32_t> sources;
  for (const std::uint32_t trace : data.chosen) sources.insert(data.sources[trace]);
  // With those that were left out, which may be the ones that it learned.
  std::vector<std::uint32_t> kin;
  for (std::uint32_t trace = 0; trace < data.traces.size(); ++trace) {
    if (sources.contains(data.sources[trace])) kin.push_back(trace);
  }
  const std::vector<Glance> glances = glance_at(data.traces.select(kin), runtime);
  for (std::size_t i = 0; i < kin.size(); ++i) {
    if (std::ranges::binary_search(detector.origin.fingerprints, glances[i].fingerprint))
      sources.erase(data.sources[kin[i]]);
  }
  std::vector<std::uint32_t> fresh;
  bool any_sound = false;
  for (std::size_t i = 0; i < kin.size(); ++i) {
    if (!sources.contains(data.sources[kin[i]]) || !std::ranges::binary_search(data.chosen, kin[i])) continue;
    fresh.push_back(kin[i]);
    any_sound |= !glances[i].flat;
  }
  if (!any_sound && fresh.size() < data.chosen.size()) {
    throw Error(data.traces.file(),
                "holds only traces that the detector was trained on; give it others, or train it again with "
                "--test-share 0.2");
  }
  return fresh;
}

void check_rate_suits(const Detector& detector, double rate) {
  if (!detector.classes.benign)
    throw UsageError(
        "the detector has no benign class, and so no alarms; train it with --benign, or drop --false-alarms");
  check_false_alarm_rate(rate, detector.threshold_traces(), detector.origin.trace_file);
}

void check_realism(const Detector& detector, const std::string& file, bool simulated, bool allowed) {
  if (simulated || allowed || detector.origin.simulation.empty()) return;
  throw Error(file,
              "is not marked as simulated, and the detector knows only simulated traces, so its verdicts could "
              "mislead; train it on measured ones, or add --allow-measured");
}

void check_takes_streams(const Detector& detector) {
  if (!detector.transforms.empty())
    throw UsageError(
        "the detector transforms whole traces, so it cannot find them in a stream; give it a trace file, or train it "
        "without --transform");
}

void check_length(const TraceSet& traces, std::size_t samples) {
  if (traces.samples() == samples) return;
  throw Error(traces.file(),
              fmt::format("has traces of {}, and the model was trained on {}; capture, crop or pad them to that length",
                          counted(traces.samples(), "sample"), with_commas(samples)));
}

std::vector<std::size_t> match_classes(const LabelledTraces& data, std::span<const std::uint32_t> traces,
                                       std::vector<std::string>& names) {
  const std::size_t known = names.size();
  constexpr std::size_t unmatched = SIZE_MAX;
  std::vector<std::size_t> classes(data.labels.names.size(), unmatched);
  bool any_known = false;
  for (const std::uint32_t trace : traces) {
    std::size_t& own = classes[data.labels.of_trace[trace]];
    if (own != unmatched) continue;
    const auto place_of = [&](const std::string& key) -> std::size_t {
      return std::ranges::find(names, key, category_key) - names.begin();
    };
    const std::string key = category_key(data.labels.name_of(trace));
    own = place_of(key);
    // Training takes either word for the class that raises no alarm.
    if (own == names.size() && (key == "benign" || key == "normal"))
      own = place_of(key == "benign" ? "normal" : "benign");
    if (own == names.size()) names.push_back(data.labels.name_of(trace));
    any_known |= own < known;
    if (names.size() > most_tested_classes) break;
  }
  // A file of one new attack is a fair test of the alarm.
  if ((any_known || names.size() == known + 1) && names.size() <= most_tested_classes) return classes;
  throw Error(data.traces.file(),
              fmt::format("has labels such as '{:.40}', and the detector's classes are {:.200}; label both sets alike",
                          names[known], fmt::format("{}", fmt::join(std::span(names).first(known), ", "))));
}

GuardTest test_detector(const Detector& detector, const LabelledInput& input, std::optional<double> false_alarm_rate,
                        const Runtime& runtime) {
  const std::optional<std::size_t> benign = detector.classes.benign;
  if (false_alarm_rate) check_rate_suits(detector, *false_alarm_rate);
  const LabelledTraces data(input, Purpose::test, runtime);
  check_length(data.traces, detector.recorded_samples());
  check_realism(detector, data.traces.file(), !data.simulation.empty(), input.allow_measured);
  const std::vector<std::uint32_t> fresh = fresh_traces(detector, data, runtime);
  std::vector<std::string> names = detector.classes.names;
  const std::vector<std::size_t> class_of = match_classes(data, fresh, names);
  GuardTest test{data.traces.file(), !data.simulation.empty() || !detector.origin.simulation.empty(), data.simulation,
                 Confusion(names)};
  test.stated_false_alarms = false_alarm_rate.value_or(detector.false_alarm_rate);
  test.threshold_traces = detector.threshold_traces();
  test.known_classes = detector.classes.count();
  test.trained_on = data.chosen.size() - fresh.size();

  const std::vector<Finding> findings =
      examine(detector, transformed(detector.transforms, data.traces.select(fresh)), runtime);
  test.flat = std::ranges::count(findings, true, &Finding::flat);
  test.faint = std::ranges::count(findings, true, &Finding::faint);
  if (!detector.specialists.empty())
    test.strangers = std::ranges::count_if(findings, [](const Finding& finding) { return !finding.specialist; });
  const auto is_held_out = [&](std::uint32_t trace) {
    return !data.splits.empty() && data.splits[trace] == Split::held_out;
  };
  // Held-out traces stand apart only where there is a table for them, and others for the rest.
  const bool set_apart = benign && !std::ranges::all_of(fresh, is_held_out);
  Tally tally;
  Tally novelties;
  for (std::size_t i = 0; i < fresh.size(); ++i) {
    const std::uint32_t trace = fresh[i];
    const Finding& finding = findings[i];
    const std::size_t truth = class_of[data.labels.of_trace[trace]];
    const bool held_out = set_apart && is_held_out(trace);
    if (!held_out) test.confusion.add(truth, finding.likeliest());
    if (!benign) continue;
    const std::string method =
        data.methods && data.methods->names.size() <= most_methods ? data.methods->name_of(trace) : "";
    const std::optional<bool> worked = data.worked.empty() ? std::nullopt : data.worked[trace];
    tally.add(truth, method, held_out, worked, truth == *benign, finding.margin(detector, test.stated_false_alarms));
    if (detector.novelty) novelties.add(truth, method, held_out, worked, truth == *benign, finding.novelty);
  }
  if (!benign) return test;
  test.merged_balanced_accuracy = test.confusion.merged_balanced_accuracy(*benign);
  test.detections = tally.rows(names, *benign);
  for (std::size_t i = 0; const Detection& row : novelties.rows(names, *benign))
    test.detections[i++].by_novelty = row.at_quoted_rate;
  for (const Detection& row : test.detections) {
    if (row.benign && row.method.empty() && !row.held_out) test.false_alarm_rate = row.alarms;
  }
  return test;
}

}  // namespace sidelight
