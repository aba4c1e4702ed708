#include "sidelight/workflow/inspect.hpp"

#include "sidelight/leakage/aes.hpp"

namespace sidelight {
namespace {

std::string describe_key(const TraceSet& traces) {
  const auto field = traces.fields().find("key");
  if (field == traces.fields().end() || !aes::is_key_length(field->second.table->shape().width)) return {};
  const ByteRows keys = traces.read_bytes("key");
  return keys.varies() ? "varies" : aes::to_hex(keys.row(0));
}

}  // namespace

FileSummary inspect(const std::filesystem::path& path, const SideFiles& side_files) {
  const TraceFile file = open_traces(path, side_files);
  const TraceSet& traces = file.traces;
  FileSummary summary{path.string(), file.format, traces.size(), traces.samples(), traces.type()};
  for (const auto& [name, field] : traces.fields()) {
    summary.fields.push_back({name, field.table->shape().width, field.table->shape().type});
  }
  for (const auto& [name, field] : traces.text_fields()) {
    if (field.read_text) summary.fields.push_back({name});
  }
  summary.key = describe_key(traces);
  summary.simulation = file.simulation;
  if (file.attack_traces) {
    summary.attack_traces = file.attack_traces->size();
    summary.traces += file.attack_traces->size();
    summary.attack_key = describe_key(*file.attack_traces);
  }
  return summary;
}

}  // namespace sidelight
