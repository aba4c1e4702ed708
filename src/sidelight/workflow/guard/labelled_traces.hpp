#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/guard/threats.hpp"
#include "sidelight/traces/categories.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

struct LabelledInput {
  std::filesystem::path file{};
  // Replaces the labels in the file.
  std::filesystem::path labels{};
  // Classes, and methods or the first words of methods, whose traces are not used.
  std::vector<std::string> leave_out{};
  // Lets a detector that was trained on simulated traces judge these, even if they are not.
  bool allow_measured = false;
  // Of all traces, if the file has no labels. If this is empty, it must have.
  std::string label_by_default{};
  ReadOptions reading{};
};

enum class Purpose { training, test };

// A file's traces with what it says of each. Only the label is required.
struct LabelledTraces {
  // Of a file with two groups, the first is for training and the second for tests.
  LabelledTraces(const LabelledInput& input, Purpose purpose, const Runtime& runtime);
  LabelledTraces(const TraceFile& file, const LabelledInput& input, Purpose purpose);

  TraceSet traces;
  std::string simulation;
  Sampling sampling;
  Categories labels;
  std::optional<Categories> methods;
  // Traces that share a source are never parted by a split.
  std::vector<std::uint32_t> sources;
  std::optional<Categories> victims;
  // Both empty unless the file says.
  std::vector<guard::Split> splits;
  std::vector<std::optional<bool>> worked;
  bool has_own_test = false;
  // Those that serve the purpose and were not left out, in rising order.
  std::vector<std::uint32_t> chosen;
};

void check_long_enough(const TraceSet& traces);

// What one pass tells of a trace.
struct Glance {
  // The same in any file or number type.
  std::uint64_t fingerprint;
  bool flat;
};

std::vector<Glance> glance_at(const TraceSet& traces, const Runtime& runtime);

}  // namespace sidelight
