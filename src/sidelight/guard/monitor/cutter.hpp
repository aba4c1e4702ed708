#pragma once

#include <functional>

#include "sidelight/guard/monitor/finder.hpp"
#include "sidelight/traces/formats/reading_stream.hpp"

namespace sidelight::guard {

// A trace with one inference, or with none. It is short if the stream did not hold all of it.
struct Cut {
  Position at;
  std::span<const float> readings;
  std::optional<Inference> inference{};
};

// Cuts a stream into traces like those of training. Where another inference would reach into one, idle readings from
// nearby take its place. The stretches between inferences are handed over too, since a sensor can fail at any time.
class Cutter {
 public:
  // The finder, if any, serves until a capture's first trigger. The baseline must outlive this.
  Cutter(const Baseline& baseline, std::unique_ptr<Finder> finder, std::function<void(const Cut&)> take);

  void add(std::span<const float> readings);
  void add(const arrival::Trigger& trigger);
  // Whichever of these three it calls for.
  void add(const Arrival& arrival);
  // Hands over all that it holds, and goes on after so many readings that were lost. With none, a new capture follows.
  void interrupt(std::uint64_t lost);

  Position position() const { return tape_.end(); }

 private:
  void close(bool whole);
  void deliver(bool complete);
  void deliver_idle(Position until, bool complete);
  void deliver(Inference inference, Position next_begin);
  void remember_idle(Position from, Position to);
  void fill(Position trace, Position from, Position to);

  const Baseline& baseline_;
  Position samples_;
  std::unique_ptr<Finder> finder_;
  bool finding_ = false;
  std::function<void(const Cut&)> take_;
  Tape tape_;
  std::deque<Inference> found_;
  // While the trigger is high.
  std::optional<Inference> open_;
  // Where the last inference ended, and how far the readings after it have been handed over.
  Position last_end_ = 0;
  Position checked_ = 0;
  // Whole periods of the ripple.
  Tape idle_;
  std::vector<float> trace_;
};

}  // namespace sidelight::guard
