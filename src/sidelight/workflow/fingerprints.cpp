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

void take_fingerprints(const ByteRows& texts, TraceStream& traces, std::vector<std::uint64_t>& fingerprints) {
  const std::size_t count = traces.traces().size();
  const std::size_t step = divide_up(count, 1023);
  traces.in_order([&](const Window& window) {
    for (std::size_t row = 0; row < window.rows.count; ++row) {
      const std::size_t position = window.positions[row];
      if (position % step == 0 || position + 1 == count) {
        fingerprints.push_back(fingerprint(texts.row(position), window.rows.slice(row, 1)));
      }
    }
  });
}

bool continues_profiling(const Model& model, const KnownTraces& known) {
  const TraceSet& traces = known.traces();
  const std::size_t last = model.provenance.last_trace;
  if (traces.size() <= last + 1) return false;
  std::vector<std::byte> buffer(traces.trace_bytes());
  return fingerprint(known.texts().row(last), traces.read(last, 1, buffer)) == model.provenance.fingerprints.back();
}

bool has_any_of(std::vector<std::uint64_t> fingerprints, const ByteRows& texts, TraceStream& traces) {
  std::ranges::sort(fingerprints);
  bool found = false;
  traces.in_order([&](const Window& window) {
    for (std::size_t row = 0; row < window.rows.count && !found; ++row) {
      found = std::ranges::binary_search(fingerprints,
                                         fingerprint(texts.row(window.positions[row]), window.rows.slice(row, 1)));
    }
  });
  return found;
}

}  // namespace sidelight
