#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "sidelight/core/runtime.hpp"
#include "sidelight/traces/read_options.hpp"
#include "sidelight/traces/sampling.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// A field that is 1 for the attack group, in formats that have no groups.
inline constexpr const char* attack_group_field = "attack_group";

// A field that is 1 for traces on which the file's points of interest were chosen. These would seem to leak there,
// whatever they held.
inline constexpr const char* chose_points_field = "chose_points";
bool any_chose_points(const TraceSet& traces);
std::vector<std::uint32_t> traces_that_chose_nothing(const TraceSet& traces);

// What a file holds, whatever its format.
struct TraceFile {
  std::string format;
  // Every trace or, in a file with a split of its own, the profiling traces.
  TraceSet traces;
  std::optional<TraceSet> attack_traces{};
  // How the traces were simulated; empty unless the file says that they were.
  std::string simulation{};
  Sampling sampling{};
  // The transforms that the stored traces have been through.
  std::string history{};
  // What was assumed or passed over in reading it.
  std::vector<std::string> notes{};
  // Every file that was read.
  std::vector<std::filesystem::path> sources{};
  // If each trace is a file: the numbers in their names.
  std::vector<std::size_t> numbers{};

  // Both groups as one set, with the field `attack_group` if there are two.
  TraceSet all_traces() const;
};

// Whether a file starts as binary trace files do, even if it cannot be opened.
bool looks_like_traces(const std::filesystem::path& path);

// One file as it is, without side files. Tells the format from the content.
TraceFile open_trace_file(const std::filesystem::path& path, const ReadOptions& options, const Runtime& runtime);

// A file, a folder or a pattern, with its side files. Of a binary file, only the headers are read.
TraceFile open_traces(const std::filesystem::path& path, const ReadOptions& options = {}, const Runtime& runtime = {});

}  // namespace sidelight
