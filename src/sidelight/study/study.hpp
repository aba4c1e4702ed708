#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/study/expansion.hpp"
#include "sidelight/study/ticket.hpp"

namespace sidelight::study {

struct StudyOptions {
  std::filesystem::path file;
  // NAME.study if empty.
  std::filesystem::path folder{};
  // Where the files that the study names are; beside the study if empty.
  std::filesystem::path data_folder{};
};

// What a variant's jobs found together. docs/studies.md gives the keys of `figures`.
struct Row {
  Variant variant;
  Source source;
  Json figures;
};

struct Findings {
  Experiment experiment;
  std::vector<Row> rows{};
};

struct Study {
  std::string title;
  std::filesystem::path folder;
  bool guards;
  std::size_t jobs = 0;
  // The others were kept from an earlier run.
  std::size_t jobs_run = 0;
  std::vector<std::string> notes{};
  std::vector<Findings> experiments{};
};

// Runs the jobs that the folder has no result for, side by side or on the runtime's cluster.
Study run_study(const StudyOptions& options, const Runtime& runtime);

// Runs what a `Cluster` was given: a job of a study, or of a classical test. Bad input comes back in the outcome.
std::string run_remote_job(std::string_view job, const Runtime& runtime);

}  // namespace sidelight::study
