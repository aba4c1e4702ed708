#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/study/study.hpp"

namespace sidelight::study {

Json document_of(const Study& study, const RunRecord& run);

// A row for each variant, under a row of headings.
TextTable table_of(const Findings& findings, bool guards);

Report report_of(const Study& study, const RunRecord& run);

}  // namespace sidelight::study
