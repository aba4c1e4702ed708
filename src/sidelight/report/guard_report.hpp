#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/guard/test.hpp"

namespace sidelight {

// Scripts rely on the keys, which docs/commands.md lists.
Json document_of(const GuardTest& test, const guard::Detector& detector, const RunRecord& run);

// Its table is that of detection or, for a detector with no benign class, the confusion matrix.
Report report_of(const GuardTest& test, const guard::Detector& detector, const RunRecord& run);

}  // namespace sidelight
