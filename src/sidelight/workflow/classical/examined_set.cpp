#include "sidelight/workflow/classical/examined_set.hpp"

#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/workflow/portfolio/windows.hpp"

namespace sidelight {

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

ExaminedSet::ExaminedSet(const TraceFile& file, const TraceInput& input, const TestOptions& options,
                         const std::function<std::vector<Snr>(const ExaminedSet&)>& find_leaks, const Runtime& runtime)
    : traces_(file.all_traces()), record_{.file = traces_.file(), .simulation = file.simulation, .notes = file.notes} {
  if (input.reading.side_files.contains("label") && !options.aim.is_open())
    throw UsageError("--labels and a target both give classes; keep one");
  if (file.attack_traces && (!traces_.fields().contains("key") || !input.key.empty())) {
    const bool profiling = input.key.empty() && file.traces.fields().contains("key");
    traces_ = profiling ? file.traces : *file.attack_traces;
    record_.notes.push_back(fmt::format("The file's two groups may have different keys, so only the {} group was used.",
                                        profiling ? "profiling" : "attack"));
  }
  traces_ = traces_.slice(0, std::min(traces_.size(), options.max_traces.value_or(SIZE_MAX)));
  if (traces_.size() < 4)
    throw Error(traces_.file(),
                fmt::format("gives {}, and a test needs at least 4; if they lie in columns, add --transpose",
                            counted(traces_.size(), "trace")));
  find_key(input, runtime);
  if (options.transforms.empty()) return;
  // Samples that were chosen for their leak would seem to leak in the same traces, whatever they held.
  const bool chooses = std::ranges::count(options.transforms, TransformKind::poi, &Transform::kind) > 0;
  std::array<std::vector<std::uint32_t>, 2> parts;
  Random random(0, Stream::split);
  for (std::uint32_t i = 0; chooses && i < traces_.size(); ++i)
    parts[i == 0 || (i > 3 && random.below(5) == 0) ? 0 : 1].push_back(i);
  const auto find_in = [&](const TraceSet& own) {
    ExaminedSet some = *this;
    some.traces_ = own;
    return find_leaks(some);
  };
  record_.transforms =
      fitted_transforms(options.transforms, chooses ? traces_.select(parts[0]) : traces_, find_in, runtime);
  traces_ = transformed(record_.transforms, chooses ? traces_.select(parts[1]) : traces_);
  if (chooses)
    record_.notes.push_back(fmt::format("The points of interest were chosen on {}, which were then left out.",
                                        counted(parts[0].size(), "trace")));
  if (std::string note = note_on(record_.transforms); !note.empty()) record_.notes.push_back(std::move(note));
}

void ExaminedSet::find_key(const TraceInput& input, const Runtime& runtime) {
  const TraceSet start = traces_.slice(0, std::min<std::size_t>(traces_.size(), 8));
  const ByteRows first_keys = read_keys(start, input.key.empty());
  if (!first_keys.empty()) {
    key_.assign(first_keys.row(0).begin(), first_keys.row(0).end());
    key_varies_ = has_varying_key(traces_, runtime);
  }
  if (key_varies_ && !input.key.empty())
    throw Error(traces_.file(), "has a key of its own for each trace, so one key cannot be right; leave out --key");
  if (!input.key.empty() && !key_.empty() && input.key != key_)
    record_.notes.emplace_back("The key that was given differs from the one in the file, and was used in its place.");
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
