#pragma once

#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

// A zip archive of npy arrays: the traces, and a field in each of the others.
TraceFile open_npz(const std::filesystem::path& path);

}  // namespace sidelight
