#pragma once

#include <string>
#include <vector>

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/evaluation.hpp"

namespace sidelight {

// A row for each key byte below a row of headings, as the terminal and the page both show it.
TextTable byte_table(const Evaluation& evaluation);

// Empty unless several bytes were measured.
std::string key_rank_line(const Evaluation& evaluation);

// What the search kept for each byte.
TextTable predictor_table(const Model& model);

}  // namespace sidelight
