#pragma once

#include <functional>
#include <span>
#include <vector>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/core/runtime.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// The traces that are in memory at one time.
struct Window {
  Rows rows;
  // The position in the set of each row.
  std::span<const std::uint32_t> positions;
  // Where engines keep the rows on their device. It is emptied when the rows change.
  std::shared_ptr<void>& on_device;
};

// Passes over a trace set within a memory budget. A set that fits is read once and kept; a larger one is read again on
// every pass, a window at a time. If that is slow, the second pass first makes a plain copy.
class TraceStream {
 public:
  using Visitor = std::function<void(const Window&)>;

  TraceStream(TraceSet traces, std::size_t memory, const Runtime& runtime);

  const TraceSet& traces() const { return traces_; }

  // Lifts the budget, so that each pass is one window with every trace in order.
  void hold_all();

  void in_order(const Visitor& visit);
  // Fills each window with blocks from all over the set, so that shuffling within windows mixes the whole set even if
  // it was captured in some order.
  void mixed(Random& random, const Visitor& visit);

 private:
  void pass(std::vector<std::uint32_t> blocks, const Visitor& visit);
  void unpack();
  void load(std::span<const std::uint32_t> blocks);
  const std::byte* fill_buffer();
  std::vector<std::uint32_t> all_blocks() const;

  TraceSet traces_;
  // The same traces, perhaps from a copy.
  TraceSet source_;
  bool passed_ = false;
  const Runtime& runtime_;
  std::size_t block_rows_;
  std::size_t window_blocks_;
  Buffer<std::byte> buffer_;
  // In the buffer, or where the set has them.
  const std::byte* loaded_ = nullptr;
  std::shared_ptr<void> on_device_;
  std::vector<std::uint32_t> loaded_blocks_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace sidelight
