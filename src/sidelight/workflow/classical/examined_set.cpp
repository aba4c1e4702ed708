#include "sidelight/workflow/classical/examined_set.hpp"

#include <fmt/format.h>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/model/transform_storage.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/set_joiner.hpp"
#include "sidelight/workflow/classical/travel.hpp"
#include "sidelight/workflow/portfolio/windows.hpp"
#include "sidelight/workflow/split.hpp"

namespace sidelight {

namespace {

TraceFile open_examined(const TraceInput& input, const TestOptions& options, const Runtime& runtime) {
  TraceFile file = open_traces(input.file, input.reading, runtime);
  if (options.second_file.empty()) return file;
  const TraceFile second = open_traces(options.second_file, input.reading, runtime);
  const auto first_of = [&](const TraceSet& all) {
    return rows_as_set(all, 0, std::min(all.size(), options.max_traces.value_or(SIZE_MAX) / 2));
  };
  file.traces = joined_groups(first_of(file.all_traces()), first_of(second.all_traces()), "second_file");
  file.attack_traces.reset();
  if (file.simulation.empty()) file.simulation = second.simulation;
  return file;
}

}  // namespace

std::string SetRecord::counted_traces() const {
  return counted(traces, simulation.empty() ? "trace" : "simulated trace");
}

void each_part_of(const TraceSet& traces, const std::string& field, const Runtime& runtime,
                  const std::function<bool(std::size_t, const ByteRows&)>& visit) {
  constexpr std::size_t part = 16'384;
  for (std::size_t first = 0; first < traces.size(); first += part) {
    runtime.progress("Reading the " + field + "s", first, traces.size());
    if (!visit(first, traces.slice(first, std::min(part, traces.size() - first)).read_bytes(field))) return;
  }
}

bool has_varying_key(const TraceSet& traces, const Runtime& runtime) {
  const ByteRows first = traces.slice(0, 1).read_bytes("key");
  bool varies = false;
  each_part_of(traces, "key", runtime, [&](std::size_t, const ByteRows& keys) {
    varies = keys.varies() || !std::ranges::equal(keys.row(0), first.bytes);
    return !varies;
  });
  return varies;
}

ExaminedSet::ExaminedSet(const TraceFile& file, const TraceInput& input, const TestOptions& options)
    : traces_(file.all_traces()), record_{.file = traces_.file(), .simulation = file.simulation, .notes = file.notes} {
  if (input.reading.side_files.contains("label") && !options.aim.is_open())
    throw UsageError("--labels and a target both give classes; keep one");
  if (file.attack_traces && (!traces_.fields().contains("key") || !input.key.empty())) {
    const bool profiling =
        input.key.empty() ? file.traces.fields().contains("key") : given_keys(file, input.key).attack.empty();
    traces_ = profiling ? file.traces : *file.attack_traces;
    record_.notes.push_back(fmt::format("The file's two groups may have different keys, so only the {} group was used.",
                                        profiling ? "profiling" : "attack"));
  }
  if (any_chose_points(traces_)) {
    const std::vector<std::uint32_t> others = traces_that_chose_nothing(traces_);
    if (others.empty())
      throw Error(traces_.file(),
                  "has only traces on which its points of interest were chosen; test the original, with the transform");
    record_.notes.push_back(fmt::format("The file's points of interest were chosen on {}, which were left out.",
                                        counted(traces_.size() - others.size(), "trace")));
    traces_ = traces_.select(others);
  }
  traces_ = traces_.slice(0, std::min(traces_.size(), options.max_traces.value_or(SIZE_MAX)));
  if (traces_.size() < 4)
    throw Error(traces_.file(),
                fmt::format("gives {}, and a test needs at least 4; if they lie in columns, add --transpose",
                            counted(traces_.size(), "trace")));
}

ExaminedSet::ExaminedSet(const TraceInput& input, const TestOptions& options,
                         const std::function<std::vector<Snr>(const ExaminedSet&)>& find_leaks, const Runtime& runtime)
    : ExaminedSet(open_examined(input, options, runtime), input, options) {
  find_key(input, runtime);
  Json recipe = runtime.cluster ? Json{{"input", to_json(input, options)}, {"identity", identity()}} : Json();
  const auto [fitting, tested] = parts_for(options.transforms);
  const auto find_in = [&](const TraceSet& own) {
    ExaminedSet some = *this;
    some.traces_ = own;
    return find_leaks(some);
  };
  record_.transforms = fitted_transforms(options.transforms, fitting, find_in, runtime);
  if (tested.size() < traces_.size())
    record_.notes.push_back(fmt::format("The points of interest were chosen on {}, which were then left out.",
                                        counted(fitting.size(), "trace")));
  traces_ = transformed(record_.transforms, tested);
  if (std::string note = note_on(record_.transforms); !note.empty()) record_.notes.push_back(std::move(note));
  if (!runtime.cluster) return;
  recipe.update({{"key", key_},
                 {"key_varies", key_varies_},
                 {"samples", traces_.samples()},
                 {"transforms", entries_of(record_.transforms)}});
  ArchiveWriter arrays(&recipe["arrays"]);
  write_transforms(record_.transforms, arrays);
  recipe_ = std::move(recipe);
}

ExaminedSet::ExaminedSet(const Json& recipe, const Runtime& runtime)
    : ExaminedSet(open_examined(input_from(recipe.at("input")), options_from(recipe.at("input")), runtime),
                  input_from(recipe.at("input")), options_from(recipe.at("input"))) {
  if (identity() != recipe.at("identity"))
    throw Error(traces_.file(), "is not the file that the client has at that path; put it on a shared file system");
  recipe.at("key").get_to(key_);
  key_varies_ = recipe.at("key_varies");
  const Transforms transforms =
      read_transforms(recipe.at("transforms"), recipe.at("samples"), ArchiveReader(&recipe.at("arrays")));
  traces_ = transformed(transforms, parts_for(transforms).back());
}

// Samples that were chosen for their leak would seem to leak in the same traces, whatever they held.
std::array<TraceSet, 2> ExaminedSet::parts_for(const Transforms& transforms) const {
  if (std::ranges::count(transforms, TransformKind::poi, &Transform::kind) == 0) return {traces_, traces_};
  std::array<std::vector<std::uint32_t>, 2> parts;
  Random random(0, Stream::split);
  for (std::uint32_t i = 0; i < traces_.size(); ++i)
    parts[i == 0 || (i > 3 && random.below(5) == 0) ? 0 : 1].push_back(i);
  return {traces_.select(parts[0]), traces_.select(parts[1])};
}

Json ExaminedSet::identity() const {
  const TraceSet some = spread_sample(traces_, 4);
  std::string bytes(some.size() * some.trace_bytes(), 0);
  some.read_unchecked(0, some.size(), std::as_writable_bytes(std::span(bytes)));
  return {traces_.size(), hash_of(bytes)};
}

void ExaminedSet::find_key(const TraceInput& input, const Runtime& runtime) {
  const TraceSet start = traces_.slice(0, std::min<std::size_t>(traces_.size(), 8));
  const ByteRows first_keys = read_keys(start, input.key.empty());
  if (!first_keys.empty()) {
    key_.assign(first_keys.row(0).begin(), first_keys.row(0).end());
    key_varies_ = has_varying_key(traces_, runtime);
  }
  if (key_varies_ && !input.key.empty()) fail_one_key(traces_.file());
  if (!input.key.empty() && !key_.empty() && input.key != key_) record_.notes.emplace_back(key_replaced_note);
  if (key_varies_ || !input.key.empty()) key_ = input.key;
  std::string problem = TextPairs(start).problem_with(key_.empty() ? first_keys : ByteRows{key_.size(), key_});
  if (!problem.empty()) record_.notes.push_back(std::move(problem));
}

SetRecord ExaminedSet::record() const {
  SetRecord record = record_;
  record.traces = traces_.size();
  record.samples = traces_.samples();
  traces_.note_over_range(record.notes);
  return record;
}

}  // namespace sidelight
