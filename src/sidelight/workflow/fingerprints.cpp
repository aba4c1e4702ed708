#include "sidelight/workflow/fingerprints.hpp"

#include <algorithm>
#include <bit>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/parallel.hpp"

namespace sidelight {
namespace {

// Of the text and up to 64 samples. Models store these, so the recipe is part of their format.
std::uint64_t fingerprint(std::span<const std::uint8_t> text, const Rows& trace) {
  Hash hash;
  for (const std::uint8_t byte : text) hash.add(byte);
  trace.visit([&](auto samples) {
    for (std::size_t i = 0, step = divide_up(samples.size(), 64); i < samples.size(); i += step) {
      hash.add(std::bit_cast<std::uint32_t>(static_cast<float>(as_double(samples[i]))));
    }
  });
  return hash.value();
}

}  // namespace

std::vector<std::uint64_t> take_fingerprints(const KnownTraces& known, const Runtime& runtime) {
  const std::size_t count = known.traces().size();
  std::vector<std::uint32_t> indexes;
  for (std::size_t i = 0; i + 1 < count; i += divide_up(count, 2047)) indexes.push_back(i);
  indexes.push_back(count - 1);
  std::vector<std::uint64_t> fingerprints;
  TraceStream(known.traces().select(indexes), std::size_t{8} << 20U, runtime).in_order([&](const Window& window) {
    for (std::size_t row = 0; row < window.rows.count; ++row)
      fingerprints.push_back(fingerprint(known.text(indexes[window.positions[row]]), window.rows.slice(row, 1)));
  });
  return fingerprints;
}

bool continues_profiling(const Model& model, const KnownTraces& known) {
  const TraceSet& traces = known.traces();
  const std::size_t last = model.provenance.last_trace;
  if (traces.size() <= last + 1 || model.provenance.fingerprints.empty()) return false;
  std::vector<std::byte> buffer(traces.trace_bytes());
  return fingerprint(known.text(last), traces.read(last, 1, buffer)) == model.provenance.fingerprints.back();
}

bool has_any_of(std::vector<std::uint64_t> fingerprints, const KnownTraces& known, TraceStream& traces) {
  if (fingerprints.empty()) return false;
  std::ranges::sort(fingerprints);
  bool found = false;
  traces.in_order([&](const Window& window) {
    for (std::size_t row = 0; row < window.rows.count && !found; ++row) {
      found = std::ranges::binary_search(fingerprints,
                                         fingerprint(known.text(window.positions[row]), window.rows.slice(row, 1)));
    }
  });
  return found;
}

}  // namespace sidelight
