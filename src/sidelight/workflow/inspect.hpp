#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sidelight/workflow/checkup.hpp"

namespace sidelight {

struct FieldSummary {
  std::string name;
  std::size_t width = 1;
  // Absent for text.
  std::optional<NumberType> type{};

  std::string type_name() const { return type ? number_type_names.of(*type) : "text"; }
};

// What `info` tells of a file.
struct FileSummary {
  std::string file;
  std::string format;
  std::size_t traces = 0;
  std::size_t samples = 0;
  NumberType type = NumberType::int8;
  // The size of the attack group, in a file with a split of its own.
  std::optional<std::size_t> attack_traces{};
  std::vector<FieldSummary> fields{};
  // In hex if it is fixed, "varies", or empty if the file has none. The second is for an attack group.
  std::string key{};
  std::string attack_key{};
  std::string simulation{};
  std::vector<std::string> notes{};
  std::optional<Checkup> checkup{};
};

// From its headers and keys alone.
FileSummary summarise(const TraceFile& file);

// With a checkup of the traces, as the transforms leave them.
FileSummary inspect(const TraceInput& input, const TestOptions& options, const Runtime& runtime);

}  // namespace sidelight
