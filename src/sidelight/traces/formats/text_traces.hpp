#pragma once

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

// Several columns beside one of times. They are traces if the file is alone, and channels if it is one of many.
inline constexpr std::string_view text_channels_format = "text, a trace in each column";

// A table with a trace on each line, or with one column. Samples are the narrowest of int16, int32 and float64 that
// holds them all.
TraceFile open_text(const InputFile& file, const ReadOptions& options, const Runtime& runtime);

}  // namespace sidelight
