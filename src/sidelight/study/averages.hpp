#pragma once

#include <vector>

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/model/json.hpp"

namespace sidelight::study {

// The figures of one row of a study, from the results of its repeats.
Json average(std::vector<Json> results, Likelihood likelihood);

}  // namespace sidelight::study
