#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/guard/scores.hpp"
#include "sidelight/workflow/guard/labelled_traces.hpp"

namespace sidelight {

// The false-alarm rate at which detection is quoted, whatever the detector's own threshold.
inline constexpr double quoted_false_alarms = 0.01;

enum class Outcome { all, worked, failed };
inline constexpr auto outcome_names =
    make_names<Outcome>("outcome", {{"all", Outcome::all}, {"worked", Outcome::worked}, {"failed", Outcome::failed}});

// How one kind of query fared.
struct Detection {
  // Empty for every attack together.
  std::string label;
  // Empty for a whole class.
  std::string method;
  Outcome outcome = Outcome::all;
  bool benign = false;
  // Never seen in training, and left out of every figure but its own.
  bool held_out = false;
  std::size_t traces = 0;
  // The share that passed the detector's threshold.
  Estimate alarms{};
  // Against the test's benign traces; absent if these are benign, or there are none.
  std::optional<guard::Roc> roc{};
  // Absent too if there are fewer than 100 benign traces.
  std::optional<double> at_quoted_rate{};
  // The same for the novelty score alone, if the detector has one.
  std::optional<double> by_novelty{};
};

struct GuardTest {
  std::string file;
  // Whether the test's traces or the detector's were simulated.
  bool simulated;
  std::string simulation;
  // The detector's classes, then any others that the traces have.
  guard::Confusion confusion;
  std::optional<double> merged_balanced_accuracy{};
  // That for which the threshold was set, and that which the test's benign traces gave.
  double stated_false_alarms = 0;
  std::optional<Estimate> false_alarm_rate{};
  // Empty if the detector has no benign class.
  std::vector<Detection> detections{};
  std::size_t threshold_traces = 0;
  std::size_t known_classes = 0;
  // Traces that were left out because the detector was trained on them, or on their source.
  std::size_t trained_on = 0;
  std::size_t flat = 0;
  // Traces that matched no enrolled victim, where there are any.
  std::size_t strangers = 0;
  std::size_t faint = 0;
};

// Throws if the detector has transforms, which need whole traces.
void check_takes_streams(const guard::Detector& detector);

// Throws unless the traces have the length that a model was trained on.
void check_length(const TraceSet& traces, std::size_t samples);

// Throws if the detector was trained on simulated traces, and these are neither simulated nor `allowed`.
void check_realism(const guard::Detector& detector, const std::string& file, bool simulated, bool allowed);

// Throws unless the detector can keep to this rate.
void check_rate_suits(const guard::Detector& detector, double rate);

// The chosen traces that the detector has never seen, nor any from the same source. Throws if there are none.
std::vector<std::uint32_t> fresh_traces(const guard::Detector& detector, const LabelledTraces& data,
                                        const Runtime& runtime);

// The detector's class for each of the file's labels. Those that it lacks are added to `names`.
std::vector<std::size_t> match_classes(const LabelledTraces& data, std::span<const std::uint32_t> traces,
                                       std::vector<std::string>& names);

GuardTest test_detector(const guard::Detector& detector, const LabelledInput& input,
                        std::optional<double> false_alarm_rate, const Runtime& runtime);

}  // namespace sidelight
