#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/model/json.hpp"

// Jobs and their results as they travel to a cluster and back.
namespace sidelight {

// Has the runtime's cluster run the jobs, and takes each result as it comes. A job's failure is thrown here.
void hand_out(std::size_t count, const std::function<Json(std::size_t place)>& job_at, std::string_view stage,
              const Runtime& runtime, const std::function<void(std::size_t place, const Json& result)>& take);

// The worker's side of that.
std::string answer(std::string_view job, const std::function<Json(const Json& job)>& run);

}  // namespace sidelight
