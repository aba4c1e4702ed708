#pragma once

#include "sidelight/study/job.hpp"

namespace sidelight::study {

// Throws whatever the job's traces or network would make it throw, without training. Returns what a reader of its
// curves should know.
std::vector<std::string> check_job(const Job& job, const Runtime& runtime);

// Its input must name a file that exists.
Json run_job(const Job& job, const Runtime& runtime);

}  // namespace sidelight::study
