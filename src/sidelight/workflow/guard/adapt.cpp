#include "sidelight/workflow/guard/adapt.hpp"

#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/guard/adaptation.hpp"
#include "sidelight/guard/monitor/cutter.hpp"
#include "sidelight/guard/thresholds.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/workflow/guard/division.hpp"
#include "sidelight/workflow/guard/test.hpp"
#include "sidelight/workflow/guard/train.hpp"

namespace sidelight {
namespace {

using namespace guard;

constexpr std::size_t fewest_benign = 100;
constexpr std::size_t fewest_of_attack = 20;
// More would not make the thresholds better.
constexpr std::size_t most_inferences = 10'000;

TraceFile cut_capture(const Detector& detector, const std::filesystem::path& path, const Runtime& runtime) {
  check_takes_streams(detector);
  std::optional<Template> faint;
  if (const Template* pattern = detector.sure_template())
    faint.emplace(*pattern).least_match = pattern->faintest_match();
  ReadingStream stream(path);
  ScratchFile file(stream.name(), 0);
  std::size_t count = 0;
  Cutter cutter(detector.baseline, faint ? find_by_template(*faint, detector.baseline) : nullptr, [&](const Cut& cut) {
    if (!cut.inference || !cut.inference->whole || count == most_inferences) return;
    file.append(std::as_bytes(cut.readings));
    runtime.progress("Cutting", ++count, most_inferences);
  });
  arrival::Heading heading{};
  for (Arrival arrival; !std::holds_alternative<arrival::End>(arrival) && count < most_inferences;) {
    runtime.throw_if_cancelled();
    arrival = stream.next(std::chrono::hours(1));
    if (const auto* next = std::get_if<arrival::Heading>(&arrival)) heading = *next;
    cutter.add(arrival);
  }
  if (count == 0)
    throw Error(stream.name(),
                "holds no inference of the detector's victim; capture some hundreds, with the trigger wired");
  heading.sampling.trigger_at = detector.baseline.sampling.trigger_at;
  return {"capture",
          stored_traces(stream.name(), file, {count, detector.samples, NumberType::float32}),
          {},
          heading.simulated ? "captured on a simulated board" : "",
          heading.sampling};
}

// Traces with their classes for groups.
Examples examples_of(const LabelledTraces& data, std::span<const std::uint32_t> traces,
                     std::span<const std::size_t> class_of) {
  Examples examples{data.traces.select(traces), {}};
  for (const std::uint32_t trace : traces) examples.groups.push_back(class_of[data.labels.of_trace[trace]]);
  return examples;
}

}  // namespace

Detector adapt_detector(Detector detector, const LabelledInput& input, const Adapting& options,
                        const Runtime& runtime) {
  const Classes& classes = detector.classes;
  if (!classes.benign || !detector.baseline.one_victim)
    throw UsageError("only a detector for one victim, with a benign class, can be adapted; train a new one");
  const std::size_t benign = *classes.benign;
  LabelledInput labelled = input;
  labelled.label_by_default = classes.names[benign];
  const bool is_capture = std::filesystem::is_regular_file(input.file) && capture_header_of(input.file);
  LabelledTraces data(
      is_capture ? cut_capture(detector, input.file, runtime) : open_traces(input.file, input.reading, runtime),
      labelled, Purpose::training);
  const std::string file = data.traces.file();
  check_length(data.traces, detector.recorded_samples());
  if (const std::string difference = difference_in_rate(data.sampling, detector.baseline); !difference.empty())
    throw Error(file, difference);
  // On traces that it has learned, its thresholds would come out too low.
  data.chosen = fresh_traces(detector, data, runtime);
  std::vector<std::string> names = classes.names;
  const std::vector<std::size_t> class_of = match_classes(data, data.chosen, names);
  if (names.size() > classes.count())
    throw Error(
        file, fmt::format("has the class '{:.40}', which the detector lacks; drop it with --leave-out", names.back()));
  std::vector<std::size_t> counts(classes.count());
  for (const std::uint32_t trace : data.chosen) ++counts[class_of[data.labels.of_trace[trace]]];
  if (counts[benign] < fewest_benign)
    throw Error(file, fmt::format("has {}; capture at least {}, and better a thousand",
                                  counted(counts[benign], "benign trace"), fewest_benign));

  const double rate = options.false_alarm_rate.value_or(detector.false_alarm_rate);
  const std::vector<Glance> glances = glance_at(data.traces.select(data.chosen), runtime);
  data.traces = transformed(detector.transforms, data.traces);
  const Division division = divide(
      data, glances, {0, std::ranges::find(class_of, benign) - class_of.begin(), benign_needed(rate), options.seed});
  if (division.validation.empty() || division.threshold.empty())
    throw Error(file, "has too few different traces to hold any back; add more");
  if (options.false_alarm_rate) check_false_alarm_rate(rate, division.threshold.size(), file);
  std::vector<std::uint32_t> learned;
  std::ranges::merge(division.training, division.validation, std::back_inserter(learned));
  Examples all = examples_of(data, learned, class_of);
  for (std::uint8_t& group : all.groups) group = std::ranges::find(classes.of_group, group) - classes.of_group.begin();

  if (!detector.specialists.empty()) {
    retemplate(detector, all.rows, runtime);
    // The general judges know the old board only.
    std::fill_n(detector.enrolled.weights.begin(), detector.judges.size(), 0);
  }
  if (classes.count() > 1 && std::ranges::min(counts) >= fewest_of_attack)
    retune(detector, examples_of(data, division.training, class_of), examples_of(data, division.validation, class_of),
           options.seed, runtime);
  // Bare traces are taken to be captured as in training, but for the calibration, which is each board's own.
  if (data.sampling.readings_per_second == 0) {
    data.sampling = detector.baseline.sampling;
    data.sampling.delays.clear();
  }
  fit_surroundings(detector, all, data.sampling, options.seed, runtime);
  if (classes.count() == 1 && !detector.novelty)
    throw Error(file, "has too few or too faint traces to learn what is usual; add more");
  set_thresholds(detector, data.traces.select(division.threshold), rate, runtime);

  Origin& origin = detector.origin;
  origin.adapted_to = input.file.filename().string();
  if (origin.simulation.empty()) origin.simulation = data.simulation;
  for (const Glance& glance : glances) origin.fingerprints.push_back(glance.fingerprint);
  std::ranges::sort(origin.fingerprints);
  return detector;
}

}  // namespace sidelight
