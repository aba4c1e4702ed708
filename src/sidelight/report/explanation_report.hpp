#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/explain.hpp"

namespace sidelight {

Json document_of(const Explanation& explanation, const RunRecord& run);
Report report_of(const Explanation& explanation, const RunRecord& run);

}  // namespace sidelight
