#include "sidelight/traces/held_set.hpp"

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/derived_tables.hpp"

namespace sidelight {

HeldSet hold(const TraceSet& traces, const Runtime& runtime) {
  const auto samples = std::make_shared<Buffer<std::byte>>(traces.size() * traces.trace_bytes(), Unfilled{});
  const std::size_t piece = divide_up(std::size_t{8} << 20U, traces.trace_bytes());
  parallel_for(runtime.threads, divide_up(traces.size(), piece), [&](std::size_t index) {
    const std::size_t first = index * piece;
    runtime.progress("Reading", first, traces.size());
    traces.read(first, std::min(piece, traces.size() - first), samples->span().subspan(first * traces.trace_bytes()));
  });
  HeldSet held{{{samples->data(), traces.type(), traces.size(), traces.samples()}, samples}};
  for (const auto& [name, field] : traces.fields()) {
    const TableShape& shape = field.table->shape();
    const auto values = std::make_shared<std::vector<std::byte>>(read_rows(*field.table, 0, shape.rows));
    held.fields[name] = {{values->data(), shape.type, shape.rows, shape.width}, values};
  }
  for (const auto& [name, field] : traces.text_fields()) {
    if (field.read_text) held.text_fields[name] = field.read_text();
  }
  return held;
}

}  // namespace sidelight
