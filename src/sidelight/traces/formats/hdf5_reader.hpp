#pragma once

#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

bool is_hdf5(const std::filesystem::path& path);

// "model", "detector" or "trace set"; empty for a file that Sidelight did not write, or that cannot be opened.
std::string sidelight_kind(const std::filesystem::path& path);

// Whether a file is a model or a simulation of Sidelight's, which a command can make again.
bool is_made_by_sidelight(const std::filesystem::path& path);

// ETS, and ASCAD with or without its profiling and attack groups.
TraceFile open_hdf5(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace sidelight
