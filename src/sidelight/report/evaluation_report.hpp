#pragma once

#include <filesystem>

#include "sidelight/report/run_record.hpp"
#include "sidelight/workflow/evaluation.hpp"

namespace sidelight {

// Writes one HTML page that needs nothing else or, if the name ends so, the result as .json or its curves as .csv.
void write_report(const Evaluation& evaluation, const RunRecord& run, const std::filesystem::path& path);

}  // namespace sidelight
