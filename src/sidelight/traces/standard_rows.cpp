#include "sidelight/traces/standard_rows.hpp"

#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/numeric/conversion.hpp"

namespace sidelight {
namespace {

void fill(const Rows& rows, const Standardisation& standardisation, int threads, float* out) {
  std::vector<std::uint32_t> all(rows.count);
  std::iota(all.begin(), all.end(), 0);
  parallel_shares(threads, rows.count, [&](Share share) {
    standardisation.apply(rows, std::span(all).subspan(share.first, share.size()), false,
                          out + share.first * rows.width);
  });
}

}  // namespace

DoubleRows read_doubles(const TraceSet& traces) {
  std::vector<std::byte> stored(traces.size() * traces.trace_bytes());
  DoubleRows values(traces.size(), traces.samples());
  to_doubles(traces.read(0, traces.size(), stored), values.data());
  return values;
}

Matrix standard_rows(const Rows& rows, const Standardisation& standardisation, int threads) {
  Matrix matrix(rows.count, rows.width);
  fill(rows, standardisation, threads, matrix.data());
  return matrix;
}

Matrix standard_rows(const TraceSet& traces, const Standardisation& standardisation, const Runtime& runtime) {
  Matrix matrix(traces.size(), traces.samples());
  TraceStream(traces, std::size_t{8} << 20U, runtime).in_order([&](const Window& window) {
    fill(window.rows, standardisation, runtime.threads, matrix.row(window.positions.front()).data());
  });
  return matrix;
}

}  // namespace sidelight
