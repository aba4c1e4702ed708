#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace sidelight {

// A whole file, without its byte-order mark.
std::string read_text(const std::filesystem::path& path);

struct TextValue {
  // Counts from 1.
  std::size_t line;
  std::string text;
};

// The columns of a table by their headings, in lower case. The headings are the first line that has `one_heading`, and
// the result is empty if no line near the top does.
std::map<std::string, std::vector<TextValue>> read_table(const std::filesystem::path& path,
                                                         std::string_view one_heading);

// The values of a text file that has one on each line, without the blank lines, padding, quotes and empty cells that
// editors and spreadsheets add. Refuses a line with several values, unless the first line gives one of its columns one
// of the `headings`.
std::vector<TextValue> read_column(const std::filesystem::path& path, std::span<const std::string_view> headings = {});

}  // namespace sidelight
