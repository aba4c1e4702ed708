#pragma once

#include "sidelight/report/page.hpp"
#include "sidelight/workflow/guard/test.hpp"

// A detector and its test in words and tables, as the terminal and the page both show them. A table's first row is its
// headings.
namespace sidelight {

std::string percent(double share);

TextTable detector_table(const guard::Detector& detector);

std::string sentence_of(const GuardTest& test);
std::vector<std::string> notes_of(const GuardTest& test);
std::string accuracies_of(const GuardTest& test);
TextTable confusion_table(const GuardTest& test);
// With `by_method`, each method has a row below its class.
TextTable detection_table(const GuardTest& test, bool by_method);

}  // namespace sidelight
