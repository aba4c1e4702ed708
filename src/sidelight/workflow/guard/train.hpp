#pragma once

#include "sidelight/guard/enrolment.hpp"
#include "sidelight/workflow/guard/labelled_traces.hpp"

namespace sidelight {

struct GuardTraining {
  guard::EnrolmentOptions enrolment{};
  // The class that raises no alarm. If empty, it is "benign" or "normal", where there is one.
  std::string benign{};
  // A rate that is stated must be within reach of the benign traces. The default of 1% gives way if it is not.
  std::optional<double> false_alarm_rate{};
  // Of the traces for training, the share to leave unused for a later test.
  double test_share = 0;
  Transforms transforms{};
};

guard::Detector train_detector(const LabelledInput& input, const GuardTraining& options, const Runtime& runtime);

// Throws unless the detector held out enough benign traces to keep to a rate. `file` is what the error names.
void check_false_alarm_rate(double rate, std::size_t benign_traces, const std::string& file);

}  // namespace sidelight
