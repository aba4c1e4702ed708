#pragma once

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

bool looks_like_lecroy(const InputFile& file);

// A waveform in the template LECROY_2_3, with a trace for each segment. Samples are in volts, since the gain may differ
// from file to file.
TraceFile open_lecroy(const std::shared_ptr<const InputFile>& file);

}  // namespace sidelight
