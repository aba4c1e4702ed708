#pragma once

#include <vector>

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/model/json.hpp"

namespace sidelight::study {

// The figures of one row of a study, from the results of its repeats.
Json average(std::vector<Json> results, Likelihood likelihood);

// The mean of each number or array that the results have, with its value in each run if it is a number.
Json average_numbers(const std::vector<Json>& results);

}  // namespace sidelight::study
