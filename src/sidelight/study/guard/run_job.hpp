#pragma once

#include "sidelight/study/guard/job.hpp"

// Each gives numbers by name, which docs/studies.md lists.
namespace sidelight::study {

std::vector<std::string> left_out_of_training(const GuardJob& job);

// Adapts the detector first, if the job says so.
Json run_test(const GuardJob& job, guard::Detector detector, const std::filesystem::path& traces,
              const Runtime& runtime);

// The job's victims must have been kept.
Json run_software_detector(const GuardJob& job, const std::filesystem::path& traces, const Runtime& runtime);
Json run_evasion(const GuardJob& job, const guard::Detector& detector, const Runtime& runtime);

}  // namespace sidelight::study
