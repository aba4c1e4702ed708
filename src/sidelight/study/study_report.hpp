#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/study/study.hpp"

namespace sidelight::study {

Json document_of(const Study& study, const RunRecord& run);

// A row for each variant, under a row of headings.
TextTable table_of(const Findings& findings, bool guards);

// Writes report.html, report.json and report.csv to the study's folder, and returns the first.
std::filesystem::path write_reports(const Study& study, const RunRecord& run);

}  // namespace sidelight::study
