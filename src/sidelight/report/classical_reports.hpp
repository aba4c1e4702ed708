#pragma once

#include "sidelight/report/documents.hpp"
#include "sidelight/report/sheet.hpp"
#include "sidelight/workflow/classical/cpa.hpp"
#include "sidelight/workflow/classical/snr.hpp"
#include "sidelight/workflow/classical/ttest.hpp"
#include "sidelight/workflow/inspect.hpp"

// Each result as a sheet, as JSON and as CSV. A sheet has its plots only if it is to be drawn.
namespace sidelight {

Sheet sheet_of(const FileSummary& file, bool drawn);
TextTable csv_of(const FileSummary& file);

Sheet sheet_of(const SnrResult& result, bool drawn);
Json document_of(const SnrResult& result);
TextTable csv_of(const SnrResult& result);

Sheet sheet_of(const TTestResult& result, bool drawn);
Json document_of(const TTestResult& result);
TextTable csv_of(const TTestResult& result);

Sheet sheet_of(const CpaResult& result, bool drawn);
Json document_of(const CpaResult& result);
TextTable csv_of(const CpaResult& result);

// Of any of those.
template <typename Result>
Report sheet_report(const Result& result, const RunRecord& run) {
  const auto document = [&] {
    Json own = document_of(result);
    own.update({{"sentence", sheet_of(result, false).sentence}, {"run", document_of(run)}});
    return own;
  };
  return {document, [&] { return page_of(sheet_of(result, true), run); }, [&] { return csv_of(result); }};
}

}  // namespace sidelight
