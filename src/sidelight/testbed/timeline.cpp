#include "sidelight/testbed/timeline.hpp"

#include <cmath>

namespace sidelight::testbed {
namespace {

// The ringing is over by then.
constexpr std::size_t shortest_pause = 16;
constexpr std::size_t longest_piece = 1U << 16U;
constexpr auto second = static_cast<std::uint64_t>(accelerator_hertz);

}  // namespace

Timeline::Timeline(const Board& board, const Workload& workload, std::uint64_t seed)
    : board_(board),
      workload_(workload),
      seed_(seed),
      random_(seed, Stream::timeline),
      noise_(board.noise(), random_, 1),
      length_(count_clocks(workload.victim)),
      starts_{length_ + 1000} {
  const double pause = length_ * (1 / workload.busy - 1);
  for (std::size_t i = 0; !workload.victim.empty() && i < workload.inputs.count(); ++i)
    starts_.push_back(starts_.back() + length_ + shortest_pause + std::llround(pause * random_.uniform(0.5, 1.5)));
  starts_.back() += starts_.front();
}

std::size_t Timeline::started_by(std::uint64_t clock) const {
  return std::upper_bound(starts_.begin(), starts_.end() - 1, clock) - starts_.begin();
}

std::span<const float> Timeline::levels(std::uint64_t first, std::size_t count) {
  while (first_ + levels_.size() < first + count) {
    const std::size_t past = std::min<std::uint64_t>(first - first_, levels_.size());
    levels_.erase(levels_.begin(), levels_.begin() + past);
    first_ += past;
    extend();
  }
  return std::span(levels_).subspan(first - first_, count);
}

// Adds an inference, or some of a pause.
void Timeline::extend() {
  const std::uint64_t now = first_ + levels_.size();
  const std::size_t started = started_by(now);
  std::vector<float> droop;
  if (started > 0 && starts_[started - 1] == now) {
    Activity activity;
    run_network(workload_.victim, workload_.inputs.image(started - 1), activity);
    droop = board_.supply().droop(activity);
  } else {
    droop.resize(started + 1 < starts_.size() ? std::min<std::uint64_t>(starts_[started] - now, longest_piece)
                                              : longest_piece);
  }
  levels_.resize(levels_.size() + droop.size());
  const std::span<float> added = std::span(levels_).last(droop.size());
  noise_.next(board_.idle_level(), added);
  const auto offset_at = [&](std::uint64_t clock) {
    Random before(seed_, Stream::timeline, 1 + clock / second);
    Random after(seed_, Stream::timeline, 2 + clock / second);
    return std::lerp(board_.noise().draw_offset(before), board_.noise().draw_offset(after),
                     static_cast<float>(clock % second) / second);
  };
  const float offset = offset_at(now);
  const float slope = (offset_at(now + added.size()) - offset) / added.size();
  for (int i = 0; i < std::ssize(added); ++i) added[i] += offset + slope * i - droop[i];
}

}  // namespace sidelight::testbed
