#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/classical/examined_set.hpp"

// The one form in which `info` and the classical tests are shown, in the terminal and on a page.
namespace sidelight {

struct Sheet {
  std::string file;
  // Such as "SNR".
  std::string kind;
  bool simulated;
  // Gives the page's colour.
  std::string verdict;
  std::string sentence;
  // The first row has the headings, unless the first column does.
  TextTable table;
  bool headed = true;
  std::vector<std::string> notes{};
  // As page/sheet.js draws them.
  Json plots = Json::array();
  std::string caption{};
};

// A curve over the samples, cut down to its extremes in each stretch where it is too long to draw. NaN leaves a gap.
Json curve_of(std::string_view name, std::span<const float> values, const Transforms& transforms);
// What the samples of such a curve are.
std::string axis_of(const Transforms& transforms);
// "1,234" as recorded, or "12 and 40" for a product.
std::string place_of(std::size_t sample, const Transforms& transforms);
// Adds `sample`, as recorded where it has one place there, and the `samples` of a product.
void add_place(Json& entry, std::size_t sample, const Transforms& transforms);

Json document_of(const SetRecord& set);

Page page_of(const Sheet& sheet, const RunRecord& run);

}  // namespace sidelight
