#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/evaluation.hpp"

namespace sidelight {

// Its table has the curves.
Report report_of(const Evaluation& evaluation, const RunRecord& run);

}  // namespace sidelight
