#pragma once

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

// Bare samples of a stated type. Without a length, they are one trace.
TraceFile open_raw_binary(const std::shared_ptr<const InputFile>& file, const ReadOptions& options);

}  // namespace sidelight
