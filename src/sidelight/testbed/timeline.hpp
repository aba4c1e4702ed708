#pragma once

#include "sidelight/testbed/board.hpp"

namespace sidelight::testbed {

// What a board runs.
struct Workload {
  IntegerNetwork victim{};
  // In the order in which they run.
  Images inputs{};
  // The share of the time for which the accelerator works. Each pause is half to one and a half times the mean.
  double busy = 0.5;
};

// The supply of a board, clock after clock: idle at first, then one inference for each input, then idle for ever. Its
// offset drifts as that of captures does, from each second to the next.
class Timeline {
 public:
  // The board and the workload must outlive this.
  Timeline(const Board& board, const Workload& workload, std::uint64_t seed);

  // Until the pause after the last inference is over.
  std::uint64_t clocks() const { return starts_.back(); }

  // Levels from `first` on. No later call may ask for earlier ones.
  std::span<const float> levels(std::uint64_t first, std::size_t count);

  // How many inferences have started by this clock, and the clock after the last of one, counting from 1.
  std::size_t started_by(std::uint64_t clock) const;
  std::uint64_t end_of(std::size_t inference) const { return inference == 0 ? 0 : starts_[inference - 1] + length_; }

 private:
  void extend();

  const Board& board_;
  const Workload& workload_;
  std::uint64_t seed_;
  Random random_;
  IdleNoise::Flow noise_;
  std::size_t length_;
  // Of each inference, and of the one that would follow.
  std::vector<std::uint64_t> starts_;
  std::uint64_t first_ = 0;
  std::vector<float> levels_;
};

}  // namespace sidelight::testbed
