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

ExaminedSet::ExaminedSet(const TraceFile& file, const TraceInput& input, const TestOptions& options,
                         const Runtime& runtime)
    : traces_(file.all_traces()), record_{.file = traces_.file(), .simulation = file.simulation, .notes = file.notes} {
  traces_ = traces_.slice(0, std::min(traces_.size(), options.max_traces.value_or(SIZE_MAX)));
  if (traces_.size() < 4)
    throw Error(traces_.file(),
                fmt::format("gives {}, and a test needs at least 4; if they lie in columns, add --transpose",
                            counted(traces_.size(), "trace")));
  find_key(input, runtime);
  if (options.transforms.empty()) return;
  // Samples that were chosen for their leak would seem to leak in the same traces, whatever they held.
  const bool chooses = std::ranges::count(options.transforms, TransformKind::poi, &Transform::kind) > 0;
  const std::size_t set_aside = chooses ? std::max<std::size_t>(traces_.size() / 5, 1) : 0;
  ProfileOptions fitting{.transforms = options.transforms};
  if (chooses) take_aim(options.aim, fitting);
  record_.transforms = fitted_transforms(fitting, chooses ? traces_.slice(0, set_aside) : traces_, key_, runtime);
  traces_ = transformed(record_.transforms, traces_.slice(set_aside, traces_.size() - set_aside));
  if (chooses)
    record_.notes.push_back(
        fmt::format("The first {} chose the points of interest, with the key, and were then left out.",
                    counted(set_aside, "trace")));
  if (std::string note = note_on(record_.transforms); !note.empty()) record_.notes.push_back(std::move(note));
}

void ExaminedSet::find_key(const TraceInput& input, const Runtime& runtime) {
  const TraceSet start = traces_.slice(0, std::min<std::size_t>(traces_.size(), 8));
  const ByteRows first_keys = read_keys(start, input.key.empty());
  if (!first_keys.empty()) {
    key_.assign(first_keys.row(0).begin(), first_keys.row(0).end());
    each_part_of(traces_, "key", runtime, [&](std::size_t, const ByteRows& keys) {
      key_varies_ = keys.varies() || !std::ranges::equal(keys.row(0), key_);
      return !key_varies_;
    });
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
