#pragma once

#include "sidelight/traces/trace_file.hpp"

// Captures that are spread over many files.
namespace sidelight {

inline constexpr std::size_t max_files = 10'000'000;

struct Listing {
  // In numeric order.
  std::vector<std::filesystem::path> files;
  // Those that a folder has under the names of fields.
  std::map<std::string, std::filesystem::path> side_files{};
  std::vector<std::string> notes{};
};

// A file itself, the matches of a pattern, or the traces in a folder.
Listing list_files(const std::filesystem::path& path, const ReadOptions& options);

TraceFile open_series(const std::string& name, std::span<const std::filesystem::path> files, const ReadOptions& options,
                      const Runtime& runtime);

}  // namespace sidelight
