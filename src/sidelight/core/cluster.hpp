#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace sidelight {

// Has other machines run jobs, each by `run_remote_job`, and returns when all are done. Outcomes are taken one at a
// time, in any order, with the place of their job.
using Cluster = std::function<void(std::span<const std::string> jobs,
                                   const std::function<void(std::size_t place, std::string_view outcome)>& take)>;

}  // namespace sidelight
