#pragma once

#include "sidelight/model/manifest.hpp"
#include "sidelight/report/run_record.hpp"
#include "sidelight/workflow/evaluation.hpp"
#include "sidelight/workflow/guard/queries.hpp"
#include "sidelight/workflow/inspect.hpp"
#include "sidelight/workflow/sensor.hpp"

// Results as JSON. Scripts rely on the keys, which docs/commands.md lists.
namespace sidelight {

Json document_of(const FileSummary& summary);
Json document_of(const Calibration& calibration);
Json document_of(const ExportedQueries& exported);
Json document_of(const Evaluation& evaluation, const RunRecord& run);

// A whole number, unless ties make it fractional.
Json rank_entry(std::optional<double> rank);

}  // namespace sidelight
