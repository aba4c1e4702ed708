#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/study/study.hpp"

namespace sidelight::study {

// The columns that follow those that name a row, under their headings. They depend on the experiment's plots.
TextTable guard_columns(const Findings& findings);

}  // namespace sidelight::study
