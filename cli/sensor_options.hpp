#pragma once

#include "options.hpp"
#include "request.hpp"

// The options for a sensor, and for what is done with its stream.
namespace sidelight::cli {

// The device must have been added first.
void add_simulated_board(Options& options, SensorOptions& sensor);
void add_pace(Options& options, SensorOptions& sensor, const std::string& period, const std::string& average,
              const std::string& delays);
void add_joining(Options& options, Joining& joining);
void add_watching(Options& options, Request& request);

}  // namespace sidelight::cli
