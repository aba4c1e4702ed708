#include "sidelight/workflow/convert.hpp"

#include <fmt/format.h>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/flat_file.hpp"
#include "sidelight/traces/formats/companions.hpp"
#include "sidelight/traces/formats/writers.hpp"
#include "sidelight/traces/set_joiner.hpp"
#include "sidelight/workflow/outputs.hpp"
#include "sidelight/workflow/portfolio/windows.hpp"
#include "sidelight/workflow/split.hpp"

namespace sidelight {
namespace {

void add_key(TraceSet& traces, std::span<const std::uint8_t> key, std::vector<std::string>& notes) {
  if (key.empty()) return;
  const ByteRows stored = read_keys(traces, false);
  if (stored.count() > 1) fail_one_key(traces.file());
  if (!stored.empty() && !std::ranges::equal(stored.bytes, key) && std::ranges::count(notes, key_replaced_note) == 0)
    notes.emplace_back(key_replaced_note);
  traces.remove_field("key");
  traces.add_field("key", {table_of(rows_of(key, key.size())), traces.file()});
}

void mark_choosers(TraceSet& traces, std::size_t count) {
  std::vector<std::uint8_t> marks(traces.size(), 1);
  for (const std::uint32_t index : traces_that_chose_nothing(traces)) marks[index] = index < count ? 1 : 0;
  traces.add_field(chose_points_field, {table_of(rows_of(marks, 1)), traces.file()});
}

// Joining reads whole tables, so a window must become one.
TraceSet as_table(const TraceSet& traces) {
  return traces.with_samples(computed_table(
      {traces.size(), traces.samples(), traces.type()}, traces.is_packed(),
      [traces](std::size_t first, std::size_t count, std::span<std::byte> into) { traces.read(first, count, into); }));
}

SetRecord prepare(TraceFile& file, const TraceInput& input, const TestOptions& options, const Runtime& runtime) {
  if (options.max_traces && file.attack_traces)
    throw Error(file.traces.file(), "has two groups of traces; leave out --max-traces");
  if (options.max_traces) file.traces = rows_as_set(file.traces, 0, std::min(file.traces.size(), *options.max_traces));
  const GivenKeys keys = given_keys(file, input.key);
  add_key(file.traces, keys.profiling, file.notes);
  if (file.attack_traces) add_key(*file.attack_traces, keys.attack, file.notes);
  ProfileOptions fitting{.transforms = options.transforms};
  take_aim(options.aim, fitting);
  const bool chooses = std::ranges::count(options.transforms, TransformKind::poi, &Transform::kind) > 0;
  const TraceSet choosers = file.traces.slice(0, divide_up(file.traces.size(), chooses && !file.attack_traces ? 2 : 1));
  SetRecord record{file.traces.file(), 0, 0, file.simulation, fitted_transforms(fitting, choosers, {}, runtime),
                   file.notes};
  if (!record.transforms.empty()) {
    file.traces = as_table(transformed(record.transforms, file.traces));
    if (file.attack_traces) file.attack_traces = as_table(transformed(record.transforms, *file.attack_traces));
    file.history += (file.history.empty() ? "" : " ") + describe(record.transforms);
    // Its rate and its trigger may no longer hold.
    file.sampling = {};
  }
  record.traces = file.traces.size() + (file.attack_traces ? file.attack_traces->size() : 0);
  record.samples = file.traces.samples();
  if (!chooses) return record;
  mark_choosers(file.traces, choosers.size());
  if (file.attack_traces) mark_choosers(*file.attack_traces, 0);
  record.notes.push_back(fmt::format(
      "The first {} chose the points of interest. They can be profiled on, but no attack or test will count them.",
      counted(choosers.size(), "trace")));
  return record;
}

}  // namespace

SetRecord convert(const TraceInput& input, const TestOptions& options, const std::filesystem::path& out,
                  std::optional<NumberType> type, const Runtime& runtime) {
  check_trace_format(out);
  check_output(out, input.paths());
  TraceFile file = open_traces(input.file, input.reading, runtime);
  SetRecord record = prepare(file, input, options, runtime);
  for (const std::filesystem::path& path : files_for(file, out)) check_output(path, file.sources);
  write_traces(file, out, type, runtime);
  file.traces.note_over_range(record.notes);
  return record;
}

std::pair<SetRecord, HeldSet> convert(const TraceInput& input, const TestOptions& options,
                                      std::optional<NumberType> type, const Runtime& runtime) {
  TraceFile file = open_traces(input.file, input.reading, runtime);
  SetRecord record = prepare(file, input, options, runtime);
  const TraceSet all = flattened(file);
  HeldSet held = hold(type ? all.with_samples(converted(as_table(all).table(), *type)) : all, runtime);
  held.description = description_of(file);
  all.note_over_range(record.notes);
  return {std::move(record), std::move(held)};
}

}  // namespace sidelight
