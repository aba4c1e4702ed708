#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sidelight/study/settings.hpp"
#include "sidelight/workflow/aim.hpp"
#include "sidelight/workflow/evaluate.hpp"
#include "sidelight/workflow/simulate_aes.hpp"

namespace sidelight::study {

// One model, trained and scored. It travels as its settings: a JSON object with a study's keys, and one value for each.
struct Job {
  TraceInput input{};
  // Stands in where the file is absent.
  std::optional<AesSimulation> simulation{};
  bool may_be_absent = false;
  // Of the profiling traces. The epochs grow to keep the number of steps.
  double share = 1;
  Aim aim{};
  ProfileOptions profiling{.bytes = {0}};
  // Every job scores both likelihoods, so this only says which to show.
  ScoringOptions scoring{};
  // After how many epochs, evenly spaced, the attack is run.
  std::size_t scored_epochs = 100;
};

Subject aes_subject();

Job job_from(const Json& settings);

// All that decides a job's result but the content of its files, in one form however the settings were written.
Json essence_of(const Job& job);

}  // namespace sidelight::study
