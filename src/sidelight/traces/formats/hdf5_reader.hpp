#pragma once

#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

bool is_hdf5(const std::filesystem::path& path);

// ETS, and ASCAD with or without its profiling and attack groups.
TraceFile open_hdf5(const std::filesystem::path& path);

}  // namespace sidelight
