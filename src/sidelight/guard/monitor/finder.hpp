#pragma once

#include <deque>
#include <memory>

#include "sidelight/guard/monitor/baseline.hpp"
#include "sidelight/guard/monitor/tape.hpp"

namespace sidelight::guard {

// Finds the inferences in a stream that has no trigger.
class Finder {
 public:
  Finder() = default;
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  virtual ~Finder() = default;

  // After a break in the stream.
  virtual void restart(Position at) = 0;
  // Adds those that it is sure of, or all if the tape is `complete`. Returns a position before which no other begins.
  // The tape must go on holding a trace's length before that.
  virtual Position scan(const Tape& tape, bool complete, std::deque<Inference>& found) = 0;
};

// By the victim's matched filter, which needs no pause between inferences. What these are given must outlive them.
std::unique_ptr<Finder> find_by_template(const Template& pattern, const Baseline& baseline);
// By a fall in level or a rise in variance.
std::unique_ptr<Finder> find_by_activity(const Baseline& baseline);
// As if a trigger came after every so many readings.
std::unique_ptr<Finder> find_by_clock(std::size_t interval, const Baseline& baseline);

}  // namespace sidelight::guard
