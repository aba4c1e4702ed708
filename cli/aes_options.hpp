#pragma once

#include "trace_options.hpp"

// The options of profiling, attacking and simulating AES.
namespace sidelight::cli {

void add_known_traces(Options& options, TraceInput& input, const std::string& attack_traces_help);
void add_profiling(Options& options, Request& request);
void add_scoring(Options& options, Request& request);
void add_simulation(Options& options, AesSimulation& simulation);
void add_foreign_labels(Options& options, ForeignLabels& labels);

}  // namespace sidelight::cli
