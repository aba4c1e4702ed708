#pragma once

#include <string>
#include <vector>

#include "sidelight/core/runtime.hpp"

namespace sidelight::cli {

// Gives the cluster at a scheduler's address, which returns early once `stop_requested` is set.
using Connector = std::function<Cluster(const std::string& address, const std::atomic<bool>& stop_requested)>;

// Takes over the process's signals, runs a command line, and returns its exit status.
int run_program(const std::vector<std::string>& arguments, const Connector& connect = {});

}  // namespace sidelight::cli
