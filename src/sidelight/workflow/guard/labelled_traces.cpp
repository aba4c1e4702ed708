#include "sidelight/workflow/guard/labelled_traces.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>
#include <unordered_set>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/text.hpp"

#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/faults.hpp"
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
constexpr auto truth_spellings = make_names<std::optional<bool>>("worked", {{"1", true},
                                                                            {"0", false},
                                                                            {"true", true},
                                                                            {"false", false},
                                                                            {"yes", true},
                                                                            {"no", false},
                                                                            {"-1", std::nullopt},
                                                                            {"", std::nullopt}});

std::optional<Categories> read_field(const TraceSet& traces, std::string_view name) {
  return read_categories(traces, {&name, 1});
}

// Empty if the file has no such field.
template <typename Value, std::size_t Count>
std::vector<Value> read_choices(const TraceSet& traces, const Names<Value, Count>& spellings) {
  const std::optional<Categories> field = read_field(traces, spellings.kind);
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
  check_long_enough(file.traces);
  return purpose == Purpose::test && file.attack_traces ? *file.attack_traces : file.traces;
}

Categories labels_of(const TraceSet& traces, const LabelledInput& input) {
  std::optional<Categories> labels = input.labels.empty() ? read_categories(traces, label_names)
                                                          : read_category_file(input.labels, traces, input.reading);
  if (!labels && !input.label_by_default.empty())
    return {{input.label_by_default}, std::vector<std::uint32_t>(traces.size())};
  if (!labels)
    throw Error(traces.file(), "has no field named 'label'; add one, or give each trace's class with --labels FILE");
  for (std::size_t i = 0; i < traces.size(); ++i) {
    if (!labels->name_of(i).empty()) continue;
    throw Error(input.labels.empty() ? traces.file() : input.labels.string(),
                fmt::format("trace {} (counting from 0) has no label; give it one, or remove it", i));
  }
  return std::move(*labels);
}

// A trace with no source is its own, and so is each if all have the same.
std::vector<std::uint32_t> sources_of(const TraceSet& traces) {
  const std::optional<Categories> field = read_field(traces, "source");
  std::vector<std::uint32_t> sources(traces.size());
  std::iota(sources.begin(), sources.end(), traces.size());
  if (!field || field->names.size() == 1) return sources;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!field->name_of(i).empty()) sources[i] = field->of_trace[i];
  }
  return sources;
}

// Those of a file's first group that its second has too.
std::unordered_set<std::uint32_t> sources_in_both(const TraceFile& file) {
  std::unordered_set<std::uint32_t> shared;
  const std::optional<Categories> second =
      file.attack_traces ? read_field(*file.attack_traces, "source") : std::nullopt;
  const std::optional<Categories> first = second ? read_field(file.traces, "source") : std::nullopt;
  if (!first || !second) return shared;
  std::unordered_set<std::string> tested;
  for (const std::string& name : second->names) tested.insert(category_key(name));
  for (std::uint32_t source = 0; source < first->names.size(); ++source) {
    if (tested.contains(category_key(first->names[source]))) shared.insert(source);
  }
  return shared;
}

std::vector<bool> left_out_of(const LabelledTraces& data, const std::vector<std::string>& names) {
  std::vector<bool> left_out(data.traces.size());
  for (const std::string& name : names) {
    const std::string key = category_key(name);
    bool found = false;
    for (std::size_t i = 0; i < left_out.size(); ++i) {
      const bool matches = lower_case(data.labels.name_of(i)) == key ||
                           (data.methods && (lower_case(data.methods->name_of(i)) + "-").starts_with(key + "-"));
      found |= matches;
      left_out[i] = left_out[i] || matches;
    }
    if (!found)
      throw Error(data.traces.file(),
                  fmt::format("has no class or method '{}' to leave out; check its spelling", name));
  }
  return left_out;
}

}  // namespace

LabelledTraces::LabelledTraces(const LabelledInput& input, Purpose purpose, const Runtime& runtime)
    : LabelledTraces(open_traces(input.file, input.reading, runtime), input, purpose) {}

LabelledTraces::LabelledTraces(const TraceFile& file, const LabelledInput& input, Purpose purpose)
    : traces(group_for(file, input, purpose)),
      simulation(file.simulation),
      sampling(file.sampling),
      labels(labels_of(traces, input)),
      methods(read_field(traces, "method")),
      sources(sources_of(traces)),
      victims(read_field(traces, "victim")),
      splits(read_choices(traces, split_spellings)),
      worked(read_choices(traces, truth_spellings)) {
  const std::vector<bool> left_out = left_out_of(*this, input.leave_out);
  std::unordered_set<std::uint32_t> tested;
  if (purpose == Purpose::training) tested = sources_in_both(file);
  for (std::size_t i = 0; i < splits.size(); ++i) {
    if (splits[i] != Split::training) tested.insert(sources[i]);
  }
  // A file that sets nothing aside may still be a test of a detector from another.
  has_own_test = !tested.empty() || file.attack_traces;
  for (std::uint32_t i = 0; i < traces.size(); ++i) {
    const bool suits =
        purpose == Purpose::training ? !tested.contains(sources[i]) : tested.empty() || splits[i] != Split::training;
    if (suits && !left_out[i]) chosen.push_back(i);
  }
  if (!chosen.empty()) return;
  throw Error(traces.file(), purpose == Purpose::test
                                 ? "has no traces for a test; check --leave-out"
                                 : "has no traces for training, since each is left out, is marked for tests or has the "
                                   "source of one that is; check its fields 'split' and 'source'");
}

void check_long_enough(const TraceSet& traces) {
  if (traces.samples() >= shortest_trace) return;
  throw Error(traces.file(), fmt::format("has traces of {}; a detector needs at least {}, in a row for each trace",
                                         counted(traces.samples(), "sample"), shortest_trace));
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
    glances[index] = {whole.value(), is_flat(trace)};
  });
  return glances;
}

}  // namespace sidelight
