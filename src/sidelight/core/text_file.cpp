#include "sidelight/core/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/tokenizer.hpp>

#include "sidelight/core/input_file.hpp"
#include "sidelight/core/names.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight {
namespace {

std::vector<std::string> cells_of(const std::string& line, const std::string& separators) {
  std::vector<std::string> cells;
  for (const std::string& cell : boost::tokenizer(line, boost::escaped_list_separator<char>("", separators, "\"")))
    cells.emplace_back(trimmed(cell));
  return cells;
}

// Those that hold anything.
std::vector<TextValue> lines_of(std::string_view rest) {
  std::vector<TextValue> lines;
  for (std::size_t line = 1; !rest.empty(); ++line) {
    const std::string_view text = rest.substr(0, rest.find_first_of("\r\n"));
    if (!trimmed(text, " \t,;\"").empty()) lines.push_back({line, std::string(text)});
    rest.remove_prefix(std::min(text.size() + (rest.substr(text.size()).starts_with("\r\n") ? 2 : 1), rest.size()));
  }
  return lines;
}

// Cuts each line down to the column that has one of the headings, if there is one among several.
bool keep_headed_column(std::vector<TextValue>& lines, std::span<const std::string_view> headings) {
  const std::string first = lines.empty() ? "" : lines.front().text;
  const std::size_t separator = first.find_first_of(",;\t");
  if (separator == std::string::npos) return false;
  const std::vector<std::string> names = cells_of(first, first.substr(separator, 1));
  for (const std::string_view heading : headings) {
    const std::size_t column = std::ranges::find(names, heading, lower_case) - names.begin();
    if (column == names.size()) continue;
    lines.erase(lines.begin());
    for (TextValue& line : lines) {
      const std::vector<std::string> cells = cells_of(line.text, first.substr(separator, 1));
      line.text = column < cells.size() ? cells[column] : "";
    }
    return true;
  }
  return false;
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  const InputFile file(path);
  // The start is looked at first, so that a trace file given by mistake is not read whole.
  for (std::size_t size = std::min<std::size_t>(file.size(), 4096);; size = file.size()) {
    const std::string content = file.read(0, size);
    if (content.find('\0') != std::string::npos)
      throw Error(file.name(), "is not plain text (it may be UTF-16); save it as UTF-8");
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (size == file.size()) return content.substr(content.starts_with(byte_order_mark) ? 3 : 0);
  }
}

std::vector<TextValue> read_column(const std::filesystem::path& path, std::span<const std::string_view> headings) {
  std::vector<TextValue> lines = lines_of(read_text(path));
  if (keep_headed_column(lines, headings)) return lines;
  for (auto& [line, text] : lines) {
    std::vector<std::string> cells = cells_of(text, ",;\t");
    std::erase(cells, "");
    if (cells.size() != 1) {
      throw Error(path.string(),
                  fmt::format("line {} has several values ('{:.40}'); keep one column{}", line, text,
                              headings.empty() ? "" : fmt::format(", or head the right one '{}'", headings.front())));
    }
    text = std::move(cells.front());
  }
  return lines;
}

}  // namespace sidelight
