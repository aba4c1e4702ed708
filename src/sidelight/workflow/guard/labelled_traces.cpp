#include "sidelight/workflow/guard/labelled_traces.hpp"

#include <fmt/format.h>

#include <bit>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/guard/examiner.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {
namespace {

using guard::Split;

constexpr std::size_t shortest_trace = 8;

constexpr auto split_spellings = make_names<Split>("split", {{"training", Split::training},
                                                             {"train", Split::training},
                                                             {"validation", Split::training},
                                                             {"valid", Split::training},
                                                             {"val", Split::training},
                                                             {"test", Split::test},
                                                             {"testing", Split::test},
                                                             {"held-out", Split::held_out}});
constexpr auto truth_spellings = make_names<bool>(
    "worked", {{"1", true}, {"0", false}, {"true", true}, {"false", false}, {"yes", true}, {"no", false}});

// Empty if the file has no such field.
template <typename Value, std::size_t Count>
std::vector<Value> read_choices(const TraceSet& traces, const Names<Value, Count>& spellings) {
  const std::optional<Categories> field = read_categories(traces, {spellings.kind});
  std::vector<Value> values;
  for (std::size_t i = 0; field && i < traces.size(); ++i) {
    const Value* value = spellings.find(lower_case(field->name_of(i)));
    if (value == nullptr) {
      throw Error(traces.file(), fmt::format("its field '{}' holds '{:.40}'; rename the field, or use {}",
                                             spellings.kind, field->name_of(i), spellings.list()));
    }
    values.push_back(*value);
  }
  return values;
}

TraceSet group_for(const TraceFile& file, const LabelledInput& input, Purpose purpose) {
  if (file.attack_traces && !input.labels.empty()) {
    throw Error(input.file.string(),
                "has two groups of traces, which one file of labels cannot describe; put each group's labels in it");
  }
  if (file.traces.samples() < shortest_trace) {
    throw Error(input.file.string(),
                fmt::format("has traces of {}; a detector needs at least {}, in a row for each trace",
                            counted(file.traces.samples(), "sample"), shortest_trace));
  }
  return purpose == Purpose::test && file.attack_traces ? *file.attack_traces : file.traces;
}

Categories labels_of(const TraceSet& traces, const LabelledInput& input) {
  if (!input.labels.empty()) return read_category_file(input.labels, traces);
  if (std::optional<Categories> own = read_categories(traces, {"label", "class", "y", "target"}))
    return std::move(*own);
  throw Error(traces.file(), "has no field named 'label'; add one, or give each trace's class with --labels FILE");
}

}  // namespace

LabelledTraces::LabelledTraces(const LabelledInput& input, Purpose purpose)
    : LabelledTraces(open_traces(input.file), input, purpose) {}

LabelledTraces::LabelledTraces(const TraceFile& file, const LabelledInput& input, Purpose purpose)
    : traces(group_for(file, input, purpose)),
      simulation(file.simulation),
      labels(labels_of(traces, input)),
      methods(read_categories(traces, {"method"})),
      sources(read_categories(traces, {"source"})),
      victims(read_categories(traces, {"victim"})),
      splits(read_choices(traces, split_spellings)),
      worked(read_choices(traces, truth_spellings)) {
  std::vector<bool> left_out(traces.size());
  for (const std::string& name : input.leave_out) {
    const std::string key = category_key(name);
    bool found = false;
    for (std::size_t i = 0; i < traces.size(); ++i) {
      const bool matches = lower_case(labels.name_of(i)) == key ||
                           (methods && (lower_case(methods->name_of(i)) + "-").starts_with(key + "-"));
      found |= matches;
      left_out[i] = left_out[i] || matches;
    }
    if (!found)
      throw Error(traces.file(), fmt::format("has no class or method '{}' to leave out; check its spelling", name));
  }
  // A file that sets nothing aside may still be a test of a detector from another.
  const bool has_tests = std::ranges::any_of(splits, [](Split split) { return split != Split::training; });
  for (std::uint32_t i = 0; i < traces.size(); ++i) {
    const bool suits = !has_tests || (splits[i] == Split::training) == (purpose == Purpose::training);
    if (suits && !left_out[i]) chosen.push_back(i);
  }
  if (chosen.empty()) {
    throw Error(traces.file(), fmt::format("has no traces for {}; check its field 'split', and --leave-out",
                                           purpose == Purpose::test ? "a test" : "training"));
  }
}

std::vector<Glance> glance_at(const TraceSet& traces, const Runtime& runtime) {
  std::vector<Glance> glances(traces.size());
  each_trace(traces, runtime, "Checking traces", [&](std::size_t, std::size_t index, std::span<const float> trace) {
    // In lanes, since each step of one hash waits for the last.
    std::array<Hash, 4> lanes;
    const auto bits = [&](std::size_t i) { return std::bit_cast<std::uint32_t>(trace[i] + 0.0F); };
    std::size_t at = 0;
    for (; at + lanes.size() <= trace.size(); at += lanes.size()) {
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) lanes[lane].add(bits(at + lane));
    }
    Hash whole;
    for (const Hash& lane : lanes) whole.add(std::rotl(lane.value(), 32));
    for (; at < trace.size(); ++at) whole.add(bits(at));
    glances[index] = {whole.value(), guard::is_flat(trace)};
  });
  return glances;
}

}  // namespace sidelight
