#include "sidelight/core/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/tokenizer.hpp>

#include "sidelight/core/lines.hpp"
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

std::vector<TextValue> lines_of(const std::filesystem::path& path) {
  std::vector<TextValue> lines;
  each_line(InputFile(path), [&](std::size_t line, std::string_view text) {
    lines.push_back({line, std::string(text)});
    return true;
  });
  return lines;
}

// Empty unless the first line has this heading among several.
std::map<std::string, std::vector<TextValue>> columns_of(std::span<const TextValue> lines, std::string_view heading) {
  const std::size_t at = lines.empty() ? std::string::npos : lines.front().text.find_first_of(",;\t");
  if (at == std::string::npos) return {};
  const std::string separator = lines.front().text.substr(at, 1);
  std::vector<std::string> names = cells_of(lines.front().text, separator);
  std::ranges::transform(names, names.begin(), lower_case);
  if (std::ranges::count(names, heading) == 0) return {};
  std::map<std::string, std::vector<TextValue>> columns;
  // Of two with one heading, the first counts.
  std::vector<std::vector<TextValue>*> into;
  into.reserve(names.size());
  for (const std::string& name : names) into.push_back(columns.contains(name) ? nullptr : &columns[name]);
  for (const auto& [line, text] : lines.subspan(1)) {
    std::vector<std::string> cells = cells_of(text, separator);
    cells.resize(names.size());
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (into[i] != nullptr) into[i]->push_back({line, std::move(cells[i])});
    }
  }
  return columns;
}

}  // namespace

std::string read_text(const std::filesystem::path& path) {
  const InputFile file(path);
  // The start is looked at first, so that a trace file given by mistake is not read whole.
  for (std::size_t size = std::min<std::size_t>(file.size(), 4096);; size = file.size()) {
    const std::string content = file.read(0, size);
    if (content.find('\0') != std::string::npos)
      throw Error(file.name(), "is not plain text (it may be UTF-16); save it as UTF-8");

    if (size == file.size()) return content.substr(content.starts_with(byte_order_mark) ? 3 : 0);
  }
}

std::map<std::string, std::vector<TextValue>> read_table(const std::filesystem::path& path,
                                                         std::string_view one_heading) {
  constexpr std::size_t most_title_lines = 10;
  const std::vector<TextValue> lines = lines_of(path);
  for (std::size_t first = 0; first < std::min(lines.size(), most_title_lines); ++first) {
    if (auto columns = columns_of(std::span(lines).subspan(first), one_heading); !columns.empty()) return columns;
  }
  return {};
}

std::vector<TextValue> read_column(const std::filesystem::path& path, std::span<const std::string_view> headings) {
  std::vector<TextValue> lines = lines_of(path);
  for (const std::string_view heading : headings) {
    if (auto columns = columns_of(lines, heading); !columns.empty()) return std::move(columns[std::string(heading)]);
  }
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
