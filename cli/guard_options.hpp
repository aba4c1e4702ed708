#pragma once

#include "options.hpp"
#include "request.hpp"

// The options of the testbed and of `guard`.
namespace sidelight::cli {

void add_testbed(Options& options, AcceleratorSimulation& simulation);

}  // namespace sidelight::cli
