#pragma once

#include <string_view>

// The files of a report page, carried inside the program.
namespace sidelight::assets {

std::string_view evaluation_page();
std::string_view evaluation_script();
std::string_view guard_page();
std::string_view guard_script();
std::string_view explanation_page();
std::string_view explanation_script();
std::string_view sheet_page();
std::string_view sheet_script();
std::string_view study_page();
std::string_view study_script();
std::string_view guard_study_script();
std::string_view repeat_section();
std::string_view plot_script();
std::string_view style();
std::string_view plotly();

}  // namespace sidelight::assets
