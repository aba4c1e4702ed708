#pragma once

#include "sidelight/traces/trace_file.hpp"

// What a file knows beyond its traces and their fields, kept in further fields, which every format can hold.
namespace sidelight {

// All of its traces as one set, with nothing lost.
TraceSet flattened(const TraceFile& file);

bool has_fields_of_one_group(const TraceSet& traces);

// These undo it.
void restore_lone_text(TraceSet& traces);
void restore_groups(TraceFile& file);

}  // namespace sidelight
