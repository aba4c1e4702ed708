#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

#include "sidelight/model/json.hpp"
#include "sidelight/report/run_record.hpp"

// What all reports share.
namespace sidelight {

using TextTable = std::vector<std::vector<std::string>>;

struct Page {
  // An inja template, which escapes its values, and the script that draws its plots from the document.
  std::string_view layout;
  std::string_view script;
  Json values;
};

// Writes one HTML page that needs nothing else or, if the name ends so, the document as .json or a table as .csv.
void write_report(const std::filesystem::path& path, const Json& document, const Page& page,
                  const std::function<TextTable()>& csv);

// Text from a user's file, as a cell that no spreadsheet will take for a formula.
std::string inert_cell(std::string_view text);

Json document_of(const RunRecord& run);
// The version, threads, kernels and memory, in a few words.
std::string describe(const RunRecord& run);

}  // namespace sidelight
