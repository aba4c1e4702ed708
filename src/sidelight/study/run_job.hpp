#pragma once

#include "sidelight/study/job.hpp"

namespace sidelight::study {

// Throws whatever the job's traces or network would make it throw, without training.
void check_job(const Job& job);

// Its input must name a file that exists. docs/studies.md gives the keys of the result.
Json run_job(const Job& job, const Runtime& runtime);

}  // namespace sidelight::study
