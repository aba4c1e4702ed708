#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/guard/test.hpp"

namespace sidelight {

// Scripts rely on the keys, which docs/commands.md lists.
Json document_of(const GuardTest& test, const guard::Detector& detector, const RunRecord& run);

// As .csv, it is the table of detection or, for a detector with no benign class, the confusion matrix.
void write_report(const GuardTest& test, const guard::Detector& detector, const RunRecord& run,
                  const std::filesystem::path& path);

}  // namespace sidelight
