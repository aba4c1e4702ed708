#pragma once

#include <cmath>

#include "sidelight/workflow/classical/examined_set.hpp"

namespace sidelight {

// What looks wrong with a capture, and what it looks like.
struct Checkup {
  struct Problem {
    // A word for scripts.
    std::string kind;
    std::size_t count;
    std::string sentence;
  };
  struct Example {
    std::size_t trace;
    std::vector<double> samples;
  };

  std::size_t traces = 0;
  // Of the finite samples.
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  std::size_t over_range = 0;
  std::vector<Problem> problems{};
  // These come from a few hundred of the sound traces, and are empty if there is none.
  std::vector<Example> examples{};
  std::vector<double> mean{};
  std::vector<double> deviation{};
};

// Looks at so many traces, half from each end; by default those of a gigabyte, and at most two million.
Checkup check_up(const TraceSet& traces, std::span<const std::uint8_t> key, std::optional<std::size_t> most_traces,
                 const Runtime& runtime);

}  // namespace sidelight
