#include "sidelight/traces/faults.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/standardisation.hpp"

namespace sidelight {
namespace {

// A shorter trace can be flat by chance.
constexpr std::size_t shortest_flat = 16;
// One value this far out doubles the variance of 900 traces; sound measurements come nowhere near it.
constexpr double wild_deviations = 30;
constexpr std::size_t screened_at_once = std::size_t{8} << 20U;

bool is_flat(const Rows& trace) {
  const std::size_t size = size_of(trace.type);
  return trace.width >= shortest_flat && std::memcmp(trace.data, trace.data + size, trace.row_bytes() - size) == 0;
}

double median(std::span<double> values) {
  std::ranges::nth_element(values, values.begin() + values.size() / 2);
  return values[values.size() / 2];
}

// Maps the sound range of each sample to [−1, 1], from the medians of some traces. The widest sample sets the range of
// all, since jitter may carry any peak onto a quiet one. Absent if most traces are the same, which leaves no measure.
std::optional<Standardisation> sound_range(const TraceSet& traces, const Runtime& runtime) {
  const std::size_t count =
      std::min(traces.size(), std::clamp<std::size_t>(8 * screened_at_once / traces.trace_bytes(), 9, 63));
  const Buffer<std::byte> some(count * traces.trace_bytes());
  for (std::size_t i = 0; i < count; ++i) {
    traces.read(i * traces.size() / count, 1, some.span().subspan(i * traces.trace_bytes()));
  }
  std::vector<double> centres(traces.samples());
  std::vector<double> deviations(traces.samples());
  parallel_shares(runtime.threads, traces.samples(), [&](Share samples) {
    std::vector<double> column(count);
    Rows{some.data(), traces.type(), count, traces.samples()}.visit([&](auto numbers) {
      for (std::size_t at = samples.first; at < samples.last; ++at) {
        for (std::size_t i = 0; i < count; ++i) column[i] = as_double(numbers[i * traces.samples() + at]);
        centres[at] = median(column);
        for (double& value : column) value = std::abs(value - centres[at]);
        deviations[at] = 1.4826 * median(column);  // the standard deviation, if the noise is normal
      }
    });
  });
  const double widest = std::ranges::max(deviations);
  if (widest == 0) return std::nullopt;
  return Standardisation(std::move(centres), std::vector<double>(traces.samples(), 1 / (wild_deviations * widest)));
}

}  // namespace

std::vector<Fault> find_faults(const TraceSet& traces, bool find_wild, const Runtime& runtime) {
  const std::optional<Standardisation> range = find_wild ? sound_range(traces, runtime) : std::nullopt;
  std::vector<Fault> faults(traces.size());
  TraceStream(traces, screened_at_once, runtime).in_order([&](const Window& window) {
    runtime.progress("Checking traces", window.positions.front(), traces.size());
    parallel_shares(runtime.threads, window.rows.count, [&](Share rows) {
      std::vector<float> scaled(range ? traces.samples() : 0);
      for (std::uint32_t row = rows.first; row < rows.last; ++row) {
        if (range) range->apply(window.rows, {&row, 1}, false, scaled.data());
        int beyond = 0;
        for (const float value : scaled) beyond |= static_cast<int>(std::abs(value) > 1);
        if (beyond != 0) faults[window.positions[row]] = Fault::wild;
        if (is_flat(window.rows.slice(row, 1))) faults[window.positions[row]] = Fault::flat;
      }
    });
  });
  // So many are the device's own doing, and may be the leak itself.
  if (std::ranges::count(faults, Fault::wild) * 20 > std::ssize(faults)) {
    std::ranges::replace(faults, Fault::wild, Fault::none);
  }
  return faults;
}

}  // namespace sidelight
