#include "sidelight/leakage/statistics/bands.hpp"

#include <fmt/format.h>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight {

void check_testable(const TraceSet& traces) {
  if (traces.samples() > max_tested_samples) {
    throw Error(traces.file(), fmt::format("has {}, past the limit of {} for a test; keep a --window of them",
                                           counted(traces.samples(), "sample"), with_commas(max_tested_samples)));
  }
}

void each_band(const TraceSet& traces, std::size_t bytes_for_sample, const Runtime& runtime,
               const std::function<void(const Band&)>& visit) {
  constexpr std::size_t step = 32;
  check_testable(traces);
  // With few traces the sums outweigh them, and are best kept within the cache.
  const bool few = traces.size() * size_of(traces.type()) < bytes_for_sample / 4;
  const bool held = few && traces.size() * traces.trace_bytes() <= std::size_t{16} << 20U;
  const std::size_t memory = few ? std::min<std::size_t>(runtime.memory, (held ? 4U : 24U) << 20U) : runtime.memory;
  const std::size_t bands =
      divide_up(traces.samples(), std::max(memory / bytes_for_sample / step, std::size_t{1}) * step);
  const std::size_t width = divide_up(divide_up(traces.samples(), bands), step) * step;
  const TraceSet source = bands > 1 && (held || traces.is_packed()) ? plain_copy(traces, runtime, "Reading") : traces;
  for (std::size_t first = 0; first < traces.samples(); first += width) {
    const std::size_t count = std::min(width, traces.samples() - first);
    visit({source.window({first, count}), first, [&](std::size_t done) {
             runtime.progress("Summing", first * traces.size() + count * done, traces.samples() * traces.size());
           }});
  }
}

}  // namespace sidelight
