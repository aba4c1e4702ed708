#pragma once

#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

// Throws unless the name ends in .ets, .h5, .hdf5, .trs or .npy.
void check_trace_format(const std::filesystem::path& path);

// Every file that write_traces() would make.
std::vector<std::filesystem::path> files_for(const TraceFile& file, const std::filesystem::path& path);

// Writes every trace and field. No value changes, unless a type is given: samples are then rounded to it. One that is
// out of its range is refused in any case.
void write_traces(const TraceFile& file, const std::filesystem::path& path, std::optional<NumberType> type,
                  const Runtime& runtime);

}  // namespace sidelight
