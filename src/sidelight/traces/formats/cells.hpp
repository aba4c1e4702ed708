#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Lines of a table in text.
namespace sidelight {

bool is_comment(std::string_view line);

// A semicolon, tab, bar or comma if the line has one between its values, and otherwise a space.
char separator_in(std::string_view line);

// Without their padding, quotes and brackets, and without empty ones at the end.
void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells);

// Whether they count up by one, as the headings that pandas gives do.
bool is_numbering(std::span<const std::string_view> cells);

// Takes a decimal comma for a point, and a scope's signs for over range as infinite.
std::optional<double> number_in(std::string_view cell);

// The standard name of the field that a heading such as "pt_3" is part of.
std::string field_of_heading(std::string_view heading);

}  // namespace sidelight
