#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/explain.hpp"

namespace sidelight {

Json document_of(const Explanation& explanation, const RunRecord& run);
void write_report(const Explanation& explanation, const RunRecord& run, const std::filesystem::path& path);

}  // namespace sidelight
