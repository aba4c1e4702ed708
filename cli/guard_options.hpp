#pragma once

#include "options.hpp"
#include "request.hpp"

// The options of the testbed and of `guard`.
namespace sidelight::cli {

void add_labelled_traces(Options& options, LabelledInput& input);
void add_false_alarms(Options& options, GuardTraining& training, const std::string& by_default);
void add_guard_training(Options& options, GuardTraining& training);
void add_testbed(Options& options, AcceleratorSimulation& simulation);

}  // namespace sidelight::cli
