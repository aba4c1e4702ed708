#pragma once

#include <functional>

#include "sidelight/core/runtime.hpp"
#include "sidelight/core/scratch_file.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// `worker` is below the runtime's number of threads, and no two calls with the same one overlap.
using TraceTask = std::function<void(std::size_t worker, std::size_t index, std::span<const float> trace)>;

// Calls the task for every trace, as floats, on all threads.
void each_trace(const TraceSet& traces, const Runtime& runtime, std::string_view stage, const TraceTask& task);

// Turns each trace into a row of `width` floats, in a temporary file.
using RowTask =
    std::function<void(std::size_t worker, std::size_t index, std::span<const float> trace, std::span<float> row)>;
TraceSet transform_traces(const TraceSet& traces, std::size_t width, const Runtime& runtime, std::string_view stage,
                          const RowTask& task);

// The traces without their fields, where they are quick to read again.
TraceSet plain_copy(const TraceSet& traces, const Runtime& runtime, std::string_view stage);

// The rows that were written to a temporary file, under the name of the file that they came from.
TraceSet stored_traces(const std::string& name, ScratchFile& file, TableShape shape);

// At most `most` of `count` places, or of the traces, evenly spaced.
std::vector<std::uint32_t> spread_indexes(std::size_t count, std::size_t most);
TraceSet spread_sample(const TraceSet& traces, std::size_t most);

}  // namespace sidelight
