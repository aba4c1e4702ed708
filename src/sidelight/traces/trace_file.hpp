#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "sidelight/traces/sampling.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// What a file holds, whatever its format.
struct TraceFile {
  std::string format;
  // Every trace or, in a file with a split of its own, the profiling traces.
  TraceSet traces;
  std::optional<TraceSet> attack_traces{};
  // How the traces were simulated; empty unless the file says that they were.
  std::string simulation{};
  Sampling sampling{};
};

// Fields that are kept in npy files of their own. They replace those in the trace file.
struct SideFiles {
  std::filesystem::path plaintexts{};
  std::filesystem::path ciphertexts{};
  std::filesystem::path keys{};
};

// Whether a file starts as trace files do, even if it cannot be opened.
bool looks_like_traces(const std::filesystem::path& path);

// Tells the format from the content, and reads only the headers.
TraceFile open_traces(const std::filesystem::path& path, const SideFiles& side_files = {});

}  // namespace sidelight
