#pragma once

#include <memory>

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

// TRS has no signature, but writers start with one of its required tags or its version.
bool looks_like_trs(const InputFile& file);

// Riscure's trace set, versions 1 and 2: tagged header entries, then a title, data and samples for each trace.
TraceFile open_trs(const std::shared_ptr<const InputFile>& file);

}  // namespace sidelight
