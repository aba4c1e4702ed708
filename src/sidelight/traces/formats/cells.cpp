#include "sidelight/traces/formats/cells.hpp"

#include <algorithm>
#include <cmath>

#include "sidelight/core/number_text.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {
namespace {

bool is_padding(char c) { return c == ' ' || c == '\t' || c == '"' || c == '\'' || c == '[' || c == ']'; }

std::string_view unpadded(std::string_view cell) {
  while (!cell.empty() && is_padding(cell.front())) cell.remove_prefix(1);
  while (!cell.empty() && is_padding(cell.back())) cell.remove_suffix(1);
  return cell;
}

std::size_t cell_end(std::string_view line, std::size_t at, char separator) {
  for (bool quoted = false; at < line.size(); ++at) {
    if (line[at] == '"') quoted = !quoted;
    if (!quoted && (line[at] == separator || (separator == ' ' && line[at] == '\t'))) break;
  }
  return at;
}

}  // namespace

bool is_comment(std::string_view line) {
  line = trimmed(line);
  const auto starts = [&](std::string_view error) { return line.starts_with(error); };
  // These are a spreadsheet's errors.
  return (starts("#") || starts("%")) &&
         std::ranges::none_of(std::array{"#N/A", "#DIV/", "#VALUE", "#REF", "#NUM", "#NAME"}, starts);
}

bool is_numbering(std::span<const std::string_view> cells) {
  if (!cells.empty() && cells.front().empty()) cells = cells.subspan(1);
  const std::optional<int> first = cells.size() < 3 ? std::nullopt : exact_number<int>(cells.front());
  for (std::size_t i = 0; first && i < cells.size(); ++i) {
    if (cells[i] != std::to_string(static_cast<std::size_t>(*first) + i)) return false;
  }
  return first && (*first <= 1 || cells.size() > 4);
}

char separator_in(std::string_view line) {
  std::string bare;
  bool quoted = false;
  for (const char c : trimmed(line.substr(0, 4096), " ")) {
    if (c == '"') quoted = !quoted;
    bare += quoted ? '0' : c;
  }
  // MATLAB ends a row of commas with a semicolon.
  const std::string_view inner = trimmed(bare, " \t;");
  for (const char separator : {';', '|'}) {
    if (inner.find(separator) != std::string::npos) return separator;
  }
  const bool commas_part = inner.find(", ") != std::string::npos || inner.find(",\t") != std::string::npos ||
                           inner.find(" ,") != std::string::npos;
  if (!commas_part && inner.find('\t') != std::string::npos) return '\t';
  if (inner.find(',') == std::string::npos) return ' ';
  // In "1,5 2,5" they are decimal commas.
  const bool only_numbers = inner.find_first_not_of("0123456789+-eE, ") == std::string::npos;
  const auto commas = std::ranges::count(inner, ',');
  const auto spaces = std::ranges::count(inner, ' ');
  if (commas == 1 && spaces == 0 && bare.ends_with(';')) return ';';
  return !commas_part && only_numbers && spaces > 0 && commas <= spaces + 1 ? ' ' : ',';
}

void split_cells(std::string_view line, char separator, std::vector<std::string_view>& cells) {
  cells.clear();
  line = line.substr(0, line.find_last_not_of(" \t;,") + 1);
  const bool plain = line.find('"') == std::string::npos && (separator != ' ' || line.find('\t') == std::string::npos);
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t end =
        plain ? std::min(line.find(separator, start), line.size()) : cell_end(line, start, separator);
    const std::string_view cell = unpadded(line.substr(start, end - start));
    if (!cell.empty() || separator != ' ') cells.emplace_back(cell.data(), cell.size());
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
}

std::optional<double> number_in(std::string_view cell) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (const auto real = exact_number<double>(cell)) return real;
  if (cell.size() > 64) return std::nullopt;
  constexpr std::string_view minus = "−";
  std::string plain = cell.starts_with(minus) ? "-" + std::string(cell.substr(minus.size())) : std::string(cell);
  if (plain == "∞" || plain == "-∞") return plain == "∞" ? HUGE_VAL : -HUGE_VAL;
  std::ranges::replace(plain, ',', '.');
  return exact_number<double>(plain);
}

std::string field_of_heading(std::string_view heading) {
  std::string name = lower_case(heading.substr(0, heading.find_first_of("([")));
  name.resize(name.find_last_not_of("0123456789_-. ") + 1);
  for (const std::string_view ending : {"hex", "byte"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  return standard_name(trimmed(name, "#_- "));
}

}  // namespace sidelight
