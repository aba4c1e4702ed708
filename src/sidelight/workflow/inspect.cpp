#include "sidelight/workflow/inspect.hpp"

#include "sidelight/workflow/portfolio/windows.hpp"
#include "sidelight/workflow/split.hpp"

namespace sidelight {
namespace {

std::string describe_key(const TraceSet& traces) {
  const auto field = traces.fields().find("key");
  if (field == traces.fields().end() || !aes::is_key_length(field->second.table->shape().width)) return {};
  return has_varying_key(traces, {}) ? "varies" : aes::to_hex(traces.slice(0, 1).read_bytes("key").bytes);
}

}  // namespace

FileSummary summarise(const TraceFile& file) {
  const TraceSet& traces = file.traces;
  FileSummary summary{traces.file(), file.format, traces.size(), traces.samples(), traces.type()};
  for (const auto& [name, field] : traces.fields()) {
    summary.fields.push_back({name, field.table->shape().width, field.table->shape().type});
  }
  for (const auto& [name, field] : traces.text_fields()) {
    if (field.read_text) summary.fields.push_back({name});
  }
  summary.key = describe_key(traces);
  summary.simulation = file.simulation;
  summary.notes = file.notes;
  if (file.attack_traces) {
    summary.attack_traces = file.attack_traces->size();
    summary.traces += file.attack_traces->size();
    summary.attack_key = describe_key(*file.attack_traces);
  }
  return summary;
}

FileSummary inspect(const TraceInput& input, const TestOptions& options, const Runtime& runtime) {
  ReadOptions reading = input.reading;
  reading.guess = true;
  const TraceFile file = open_traces(input.file, reading, runtime);
  FileSummary summary = summarise(file);
  summary.file = input.file.string();
  const std::span key = given_keys(file, input.key).profiling;
  const TraceSet traces =
      transformed(fitted_transforms({.transforms = options.transforms}, file.traces, key, runtime), file.all_traces());
  summary.samples = traces.samples();
  summary.type = traces.type();
  summary.checkup = check_up(traces, key, options.max_traces, runtime);
  return summary;
}

}  // namespace sidelight
