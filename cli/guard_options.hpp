#pragma once

#include "request.hpp"
#include "trace_options.hpp"

// The options of `guard` on traces.
namespace sidelight::cli {

void add_labelled_traces(Options& options, LabelledInput& input, const std::string& help = traces_help);
void add_allow_measured(Options& options, bool& allowed);
void add_false_alarms(Options& options, std::optional<double>& rate, const std::string& by_default);
void add_guard_training(Options& options, GuardTraining& training);

}  // namespace sidelight::cli
