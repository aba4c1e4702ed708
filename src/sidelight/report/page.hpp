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
  // An inja template, which escapes its values, and the script that draws its plots.
  std::string_view layout;
  std::string_view script;
  Json values;
  // What that script is given.
  Json data;
};

// A result's forms, each made only if it is asked for. The result must outlive it.
struct Report {
  std::function<Json()> document;
  std::function<Page()> page{};
  std::function<TextTable()> csv{};
};

// One page that needs nothing else.
std::string html_of(const Page& page);

// Writes that page or, if the name ends so, the document as .json or the table as .csv.
void write_report(const Report& report, const std::filesystem::path& path);

// Text from a user's file, as a cell that no spreadsheet will take for a formula.
std::string inert_cell(std::string_view text);

Json document_of(const RunRecord& run);
// The version, threads, kernels and memory, in a few words.
std::string describe(const RunRecord& run);

}  // namespace sidelight
