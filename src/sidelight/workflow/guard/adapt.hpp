#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/workflow/guard/labelled_traces.hpp"

namespace sidelight {

struct Adapting {
  // The detector's own if absent.
  std::optional<double> false_alarm_rate{};
  std::uint64_t seed = 0;
};

// Fits a detector to another board or placement. Traces with no labels, and the inferences of a capture, are all taken
// to be benign. If there are also traces of every attack, its networks learn from those too.
guard::Detector adapt_detector(guard::Detector detector, const LabelledInput& input, const Adapting& options,
                               const Runtime& runtime);

}  // namespace sidelight
