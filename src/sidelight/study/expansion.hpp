#pragma once

#include "sidelight/study/study_file.hpp"

namespace sidelight::study {

// Jobs that differ only in their seed, byte and fold, and whose results are averaged.
struct Variant {
  std::string data;
  std::string method;
  // The settings that vary within the experiment, with their values here.
  Json choices = Json::object();
  // The settings of each job.
  std::vector<Json> repeats{};
};

// Settings come from the top of the file, the data, the method and the experiment, of which the last counts most.
std::vector<Variant> expand(const StudyFile& study, const Experiment& experiment);

}  // namespace sidelight::study
