#include "sidelight/workflow/guard/train.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "sidelight/core/text.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/guard/thresholds.hpp"

#include "sidelight/workflow/guard/division.hpp"
#include "sidelight/workflow/portfolio/windows.hpp"

namespace sidelight {
namespace {

using namespace guard;

constexpr std::size_t most_classes = 256;
constexpr std::size_t fewest_in_class = 3;
// A method with fewer traces is not worth an output of its own.
constexpr std::size_t fewest_in_group = 20;

// The labels that occur: UniGuard's classes in its order, then numbers by value, then words.
std::vector<std::uint32_t> ordered_labels(const LabelledTraces& data, std::span<const Glance> glances) {
  std::map<std::uint32_t, std::size_t> present;
  for (std::size_t i = 0; i < glances.size(); ++i) {
    if (!glances[i].flat) ++present[data.labels.of_trace[data.chosen[i]]];
  }
  if (present.empty())
    throw Error(data.traces.file(), "its traces are all flat, as from a dead sensor; check the capture");
  if (present.size() > most_classes) {
    throw Error(data.traces.file(),
                fmt::format("has {} different labels to learn from; a detector needs at most {} classes",
                            with_commas(present.size()), most_classes));
  }
  std::vector<std::uint32_t> labels;
  for (const auto& [label, count] : present) {
    labels.push_back(label);
    if (count >= fewest_in_class) continue;
    throw Error(data.traces.file(), fmt::format("has only {} labelled '{:.40}', which is too few to learn; correct the "
                                                "label if it is mistyped, or drop it with --leave-out",
                                                counted(count, "trace"), data.labels.names[label]));
  }
  std::ranges::sort(labels, {}, [&](std::uint32_t label) {
    const std::string key = category_key(data.labels.names[label]);
    const Threat* threat = threat_names.find(key);
    const double number = std::strtod(key.c_str(), nullptr);
    return std::tuple(threat != nullptr ? static_cast<int>(*threat) : 4, std::isnan(number) ? 0 : number, key);
  });
  return labels;
}

std::optional<std::size_t> find_benign(const std::vector<std::string>& names, const GuardTraining& options,
                                       const std::string& file) {
  for (const std::string& wanted :
       options.benign.empty() ? std::vector<std::string>{"benign", "normal"} : std::vector{options.benign}) {
    const auto found = std::ranges::find(names, category_key(wanted), category_key);
    if (found != names.end()) return found - names.begin();
  }
  if (options.benign.empty() && !options.false_alarm_rate) return std::nullopt;
  throw Error(
      file, fmt::format("has no class '{}' to raise no alarm on; name one of its classes with --benign ({:.200})",
                        options.benign.empty() ? "benign" : options.benign, fmt::format("{}", fmt::join(names, ", "))));
}

// Gives each class its outputs: one for each method that is common in it, and one for any others.
class Grouping {
 public:
  Grouping(const LabelledTraces& data, std::span<const std::uint32_t> labels, std::span<const std::uint32_t> training,
           bool use_methods, Classes& classes)
      : data_(data) {
    std::map<Key, std::size_t> counts;
    for (const std::uint32_t trace : training) ++counts[key_of(trace)];
    const bool by_method = use_methods && counts.size() <= most_classes / 4;
    for (std::size_t c = 0; c < labels.size(); ++c) {
      std::size_t total = 0;
      std::optional<std::uint8_t> others;
      for (auto entry = counts.lower_bound({labels[c], 0}); entry != counts.end() && entry->first.first == labels[c];
           ++entry) {
        total += entry->second;
        const bool own = by_method && entry->second >= fewest_in_group;
        if (own || !others) classes.of_group.push_back(c);
        if (!own && !others) others = classes.of_group.size() - 1;
        groups_[entry->first] = own ? classes.of_group.size() - 1 : *others;
      }
      any_group_[labels[c]] = others.value_or(classes.of_group.size() - 1);
      classes.log_prior.push_back(std::log(static_cast<double>(total) / training.size()));
    }
  }

  Examples examples(std::span<const std::uint32_t> traces) const {
    Examples chosen{data_.traces.select(traces), {}};
    for (const std::uint32_t trace : traces) {
      const auto found = groups_.find(key_of(trace));
      chosen.groups.push_back(found != groups_.end() ? found->second : any_group_.at(key_of(trace).first));
    }
    return chosen;
  }

 private:
  using Key = std::pair<std::uint32_t, std::uint32_t>;
  Key key_of(std::uint32_t trace) const {
    return {data_.labels.of_trace[trace], data_.methods ? data_.methods->of_trace[trace] : 0};
  }

  const LabelledTraces& data_;
  std::map<Key, std::uint8_t> groups_;
  std::map<std::uint32_t, std::uint8_t> any_group_;
};

Transforms fitted_on(const Examples& training, const Transforms& transforms, const Runtime& runtime) {
  const auto find_leaks = [&](const TraceSet& traces) {
    return std::vector{measure_snr(traces, training.groups, runtime)};
  };
  return fitted_transforms(transforms, training.rows, find_leaks, runtime);
}

Victims victims_of(const LabelledTraces& data, const Division& division) {
  const auto of = [&](const std::vector<std::uint32_t>& traces) {
    std::vector<std::uint32_t> victims(traces.size());
    for (std::size_t i = 0; data.victims && i < traces.size(); ++i) victims[i] = data.victims->of_trace[traces[i]];
    return victims;
  };
  return {data.victims ? data.victims->names : std::vector<std::string>(1), of(division.training),
          of(division.validation)};
}

}  // namespace

void check_false_alarm_rate(double rate, std::size_t benign_traces, const std::string& file) {
  if (benign_traces >= benign_needed(rate)) return;
  throw Error(file,
              fmt::format("{} held out for the threshold cannot vouch for a false-alarm rate of {:g}%; train on at "
                          "least {}, or raise --false-alarms",
                          counted(benign_traces, "benign trace"), 100 * rate, with_commas(2 * benign_needed(rate))));
}

Detector train_detector(const LabelledInput& input, const GuardTraining& options, const Runtime& runtime) {
  LabelledTraces data(input, Purpose::training, runtime);
  const std::string file = data.traces.file();
  if (options.test_share > 0 && data.has_own_test)
    throw Error(file, "already sets traces aside for tests; drop --test-share");
  const std::vector<Glance> glances = glance_at(data.traces.select(data.chosen), runtime);
  const std::vector<std::uint32_t> labels = ordered_labels(data, glances);
  Classes classes;
  for (const std::uint32_t label : labels) classes.names.push_back(data.labels.names[label]);
  classes.benign = find_benign(classes.names, options, file);

  if (classes.count() == 1 && (!classes.benign || options.enrolment.paper))
    throw Error(
        file,
        "has 1 different label to learn from; a detector needs 2 classes, or the default one only a benign class");

  const double rate = options.false_alarm_rate.value_or(Detector{}.false_alarm_rate);
  const Division division =
      divide(data, glances,
             {options.test_share, classes.benign ? std::optional(labels[*classes.benign]) : std::nullopt,
              benign_needed(rate), options.enrolment.seed});
  if (division.validation.empty() || (classes.benign && division.threshold.empty())) {
    throw Error(file,
                "has too few different traces to hold any back; add more, or rename any field "
                "'source' that does not name the image of each query");
  }
  if (options.false_alarm_rate) check_false_alarm_rate(rate, division.threshold.size(), file);

  const Grouping grouping(data, labels, division.training, !options.enrolment.paper, classes);
  const Transforms transforms = fitted_on(grouping.examples(division.training), options.transforms, runtime);
  data.traces = transformed(transforms, data.traces);
  check_long_enough(data.traces);
  const Syllabus syllabus{classes, grouping.examples(division.training), grouping.examples(division.validation)};
  Detector detector = enrol(syllabus, victims_of(data, division), options.enrolment, runtime);
  fit_surroundings(detector, syllabus.training, data.sampling, options.enrolment.seed, runtime);
  if (classes.count() == 1 && !detector.novelty) {
    throw Error(file,
                "has only benign traces, from which a detector learns only if they are of one victim, share a clear "
                "pattern, and are some hundreds; add more, or add traces of attacks");
  }
  if (classes.benign) set_thresholds(detector, data.traces.select(division.threshold), rate, runtime);

  detector.transforms = transforms;
  const std::optional<PaperOptions>& paper = options.enrolment.paper;
  Origin& origin = detector.origin;
  origin.sidelight_version = version;
  origin.trace_file = input.file.filename().string();
  origin.simulation = data.simulation;
  origin.preset = "default";
  if (paper) origin.preset = paper->network ? "custom" : "uniguard";
  origin.training_traces = division.training.size();
  origin.validation_traces = division.validation.size();
  origin.flat_traces = std::ranges::count(glances, true, &Glance::flat);
  origin.seed = options.enrolment.seed;
  origin.threads = runtime.threads;
  for (const auto* part : {&division.training, &division.validation, &division.threshold}) {
    for (const std::uint32_t trace : *part) {
      origin.fingerprints.push_back(
          glances[std::ranges::lower_bound(data.chosen, trace) - data.chosen.begin()].fingerprint);
    }
  }
  std::ranges::sort(origin.fingerprints);
  return detector;
}

}  // namespace sidelight
