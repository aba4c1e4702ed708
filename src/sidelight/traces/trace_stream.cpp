#include "sidelight/traces/trace_stream.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "sidelight/core/parallel.hpp"

#include "sidelight/traces/each_trace.hpp"

namespace sidelight {
namespace {

// Enough blocks in a window to mix a sorted set; at the default budget each is half a megabyte, which a disk reads
// well.
constexpr std::size_t blocks_in_window = 256;
// Neighbouring blocks are read together up to this size, after which the job can be stopped.
constexpr std::size_t longest_read = std::size_t{32} << 20U;

}  // namespace

TraceStream::TraceStream(TraceSet traces, std::size_t memory, const Runtime& runtime)
    : traces_(std::move(traces)), source_(traces_), runtime_(runtime) {
  const std::size_t window_rows = std::clamp<std::size_t>(memory / traces_.trace_bytes(), 1, traces_.size());
  block_rows_ = divide_up(window_rows, blocks_in_window);
  window_blocks_ = window_rows == traces_.size() ? divide_up(window_rows, block_rows_) : window_rows / block_rows_;
}

void TraceStream::hold_all() {
  const std::size_t blocks = divide_up(traces_.size(), block_rows_);
  if (window_blocks_ >= blocks) return;
  window_blocks_ = blocks;
  loaded_blocks_.clear();
  buffer_ = {};
}

void TraceStream::in_order(const Visitor& visit) { pass(all_blocks(), visit); }

void TraceStream::mixed(Random& random, const Visitor& visit) {
  std::vector<std::uint32_t> blocks = all_blocks();
  if (blocks.size() > window_blocks_) random.shuffle(std::span(blocks), blocks.size());
  pass(std::move(blocks), visit);
}

void TraceStream::pass(std::vector<std::uint32_t> blocks, const Visitor& visit) {
  // Windows of equal size, so that the last is as well mixed as the others.
  const std::size_t windows = divide_up(blocks.size(), window_blocks_);
  if (std::exchange(passed_, true) && windows > 1 && source_.is_packed()) unpack();
  for (std::size_t i = 0; i < windows; ++i) {
    const std::span chosen(blocks.data() + blocks.size() * i / windows,
                           blocks.data() + blocks.size() * (i + 1) / windows);
    std::ranges::sort(chosen);
    if (!std::ranges::equal(chosen, loaded_blocks_)) load(chosen);
    visit({{loaded_, traces_.type(), positions_.size(), traces_.samples()}, positions_, on_device_});
  }
}

void TraceStream::unpack() {
  loaded_blocks_.clear();
  source_ = plain_copy(traces_, runtime_, "Unpacking");
}

void TraceStream::load(std::span<const std::uint32_t> blocks) {
  loaded_blocks_.clear();
  positions_.clear();
  on_device_.reset();
  for (const std::size_t block : blocks) {
    for (std::size_t row = block * block_rows_; row < std::min((block + 1) * block_rows_, traces_.size()); ++row)
      positions_.push_back(row);
  }
  const bool unbroken = blocks.back() - blocks.front() < blocks.size();
  const std::optional<Rows> held = unbroken ? source_.in_place(positions_.front(), positions_.size()) : std::nullopt;
  loaded_ = held ? held->data : fill_buffer();
  loaded_blocks_.assign(blocks.begin(), blocks.end());
}

const std::byte* TraceStream::fill_buffer() {
  if (buffer_.size() == 0)
    buffer_ =
        Buffer<std::byte>(std::min(window_blocks_ * block_rows_, traces_.size()) * traces_.trace_bytes(), Unfilled{});
  const std::size_t longest_run = std::max<std::size_t>(longest_read / traces_.trace_bytes(), 1);
  for (std::size_t i = 0, run = 0; i < positions_.size(); i += run) {
    runtime_.throw_if_cancelled();
    for (run = 1; run < longest_run && i + run < positions_.size() && positions_[i + run] == positions_[i] + run;)
      ++run;
    source_.read(positions_[i], run, buffer_.span().subspan(i * traces_.trace_bytes()));
  }
  return buffer_.data();
}

std::vector<std::uint32_t> TraceStream::all_blocks() const {
  std::vector<std::uint32_t> blocks(divide_up(traces_.size(), block_rows_));
  std::iota(blocks.begin(), blocks.end(), 0);
  return blocks;
}

}  // namespace sidelight
