#include "sidelight/traces/each_trace.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/scratch_file.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/raw_table.hpp"

namespace sidelight {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{8} << 20U;

template <typename T>
void check_fits_float(std::span<const T> numbers, const TraceSet& traces, std::size_t index) {
  const auto [lowest, highest] = std::ranges::minmax(numbers);
  const double size = std::max(std::abs(as_double(lowest)), std::abs(as_double(highest)));
  if (lowest == highest || (as_double(highest) - as_double(lowest) > 1e-5 * size && size < 1e30)) return;
  throw Error(traces.file(), fmt::format("trace {} (counting from 0) runs from {} to {}, which float32 cannot resolve; "
                                         "subtract its offset, or change its unit",
                                         traces.position(index), lowest, highest));
}

// Calls the task for traces first … first + count − 1. Each thread reads for itself, a little at a time, so that the
// traces are still in its cache when they are used.
void each_in_range(const TraceSet& traces, std::size_t first, std::size_t count, const Runtime& runtime,
                   const TraceTask& task) {
  const std::size_t piece = divide_up(traces.is_packed() ? chunk_bytes : 256U << 10U, traces.trace_bytes());
  const std::size_t shares = std::min<std::size_t>(runtime.threads, count);
  parallel_for(runtime.threads, shares, [&](std::size_t worker) {
    const Share share = share_of(worker, shares, count);
    std::vector<std::byte> stored(std::min(piece, share.size()) * traces.trace_bytes());
    std::vector<float> trace(traces.samples());
    for (std::size_t at = share.first; at < share.last; at += piece) {
      const Rows rows = traces.view(first + at, std::min(piece, share.last - at), stored);
      for (std::size_t row = 0; row < rows.count; ++row) {
        runtime.throw_if_cancelled();
        rows.slice(row, 1).visit([&]<typename T>(std::span<const T> numbers) {
          if constexpr (sizeof(T) >= 4 && !std::is_same_v<T, float>)
            check_fits_float(numbers, traces, first + at + row);
        });
        to_floats(rows.slice(row, 1), trace.data());
        task(worker, first + at + row, trace);
      }
    }
  });
}

// Progress is told between chunks.
std::size_t chunk_rows(std::size_t row_bytes, const Runtime& runtime) {
  return std::clamp<std::size_t>(chunk_bytes / row_bytes, 1, 1024) * runtime.threads;
}

}  // namespace

void each_trace(const TraceSet& traces, const Runtime& runtime, std::string_view stage, const TraceTask& task) {
  const std::size_t chunk = chunk_rows(traces.trace_bytes(), runtime);
  for (std::size_t first = 0; first < traces.size(); first += chunk) {
    runtime.progress(stage, first, traces.size());
    each_in_range(traces, first, std::min(chunk, traces.size() - first), runtime, task);
  }
}

TraceSet transform_traces(const TraceSet& traces, std::size_t width, const Runtime& runtime, std::string_view stage,
                          const RowTask& task) {
  const TableShape shape{traces.size(), width, NumberType::float32};
  ScratchFile file(traces.file(), shape.rows * shape.row_bytes());
  const std::size_t chunk = chunk_rows(std::max(traces.trace_bytes(), shape.row_bytes()), runtime);
  std::vector<float> rows;
  for (std::size_t first = 0; first < traces.size(); first += chunk) {
    runtime.progress(stage, first, traces.size());
    rows.resize(std::min(chunk, traces.size() - first) * width);
    each_in_range(traces, first, rows.size() / width, runtime,
                  [&](std::size_t worker, std::size_t index, std::span<const float> trace) {
                    task(worker, index, trace, std::span(rows).subspan((index - first) * width, width));
                  });
    file.append(std::as_bytes(std::span(rows)));
  }
  return stored_traces(traces.file(), file, shape);
}

TraceSet plain_copy(const TraceSet& traces, const Runtime& runtime, std::string_view stage) {
  Spool spool(traces.file());
  const std::size_t chunk = chunk_rows(traces.trace_bytes(), runtime);
  std::vector<std::byte> rows;
  for (std::size_t first = 0; first < traces.size(); first += chunk) {
    runtime.progress(stage, first, traces.size());
    const std::size_t count = std::min(chunk, traces.size() - first);
    rows.resize(count * traces.trace_bytes());
    parallel_shares(runtime.threads, count, [&](Share share) {
      traces.read(first + share.first, share.size(), std::span(rows).subspan(share.first * traces.trace_bytes()));
    });
    spool.append(rows);
  }
  return {traces.file(), spool.finish({traces.size(), traces.samples(), traces.type()})};
}

TraceSet stored_traces(const std::string& name, ScratchFile& file, TableShape shape) {
  return {name, std::make_shared<RawTable>(file.finish(), shape, RawLayout{0, shape.row_bytes(), std::endian::native})};
}

std::vector<std::uint32_t> spread_indexes(std::size_t count, std::size_t most) {
  std::vector<std::uint32_t> indexes(std::min(most, count));
  // Steps of the golden ratio within each stretch, so that classes that take turns in a file are all met.
  for (std::size_t i = 0; i < indexes.size(); ++i) {
    const Share stretch = share_of(i, indexes.size(), count);
    indexes[i] = stretch.first + static_cast<std::size_t>(std::fmod(i * std::numbers::phi, 1) * stretch.size());
  }
  return indexes;
}

TraceSet spread_sample(const TraceSet& traces, std::size_t most) {
  return traces.select(spread_indexes(traces.size(), most));
}

}  // namespace sidelight
