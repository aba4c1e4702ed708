#pragma once

#include "options.hpp"
#include "request.hpp"

// The options that say how a command runs, and where its result goes.
namespace sidelight::cli {

void add_json(Options& options, Request& request);
void add_kernels(Options& options, Request& request);
// With those two.
void add_machine(Options& options, Request& request);
void add_seed(Options& options, Request& request);
// The machine and the seed.
void add_running(Options& options, Request& request);
void add_device(Options& options, Request& request);
void add_scheduler(Options& options, Request& request);

void add_report(Options& options, Request& request, const std::string& kind);
// Python can keep the result in memory, and the program cannot.
void add_kept_output(Options& options, Request& request, const std::string& kind, const std::string& help);

}  // namespace sidelight::cli
