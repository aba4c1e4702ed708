#include "sidelight/traces/formats/text_layout.hpp"

#include <fmt/format.h>

#include <cmath>
#include <ranges>

#include "sidelight/core/lines.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/formats/byte_text.hpp"
#include "sidelight/traces/formats/cells.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {
namespace {

constexpr std::size_t lines_surveyed = 300;
constexpr std::size_t bytes_surveyed = 1U << 20U;
constexpr auto other_fields =
    std::to_array<std::string_view>({"label", "labels", "class", "mask", "masks", "group", "fixed", "is_fixed", "set",
                                     "target", "split", "source", "method", "victim"});
constexpr auto initials =
    make_names<std::string_view>("field", {{"p", "plaintext"}, {"c", "ciphertext"}, {"k", "key"}});
constexpr auto units =
    std::to_array<std::string_view>({"volt", "volts", "v", "mv", "a", "second", "s", "ms", "us", "ns", "sequence"});

bool names_time(std::string_view heading) {
  const std::string name = lower_case(trimmed(heading, "#% "));
  return name == "t" || name == "x" || name == "x-axis" || name.starts_with("time") || name.starts_with("second");
}

struct Line {
  std::size_t number;
  std::string text;
  std::vector<std::string_view> cells{};
  std::size_t numbers = 0;

  void split(char separator) {
    split_cells(text, separator, cells);
    numbers = std::ranges::count_if(cells, [](std::string_view cell) { return !is_block(cell) && number_in(cell); });
  }
  bool has_number_at(std::size_t column) const { return column < cells.size() && number_in(cells[column]); }
};

// Whether values rise evenly, as times and indexes do, give or take their rounding.
bool is_ramp(std::span<const double> values) {
  const double rise = values.back() - values.front();
  const double step = rise / (values.size() - 1);
  // Times that were printed with too few digits rise in stairs.
  if (values.size() >= 100) return rise > 0 && std::ranges::is_sorted(values);
  if (values.size() < 8)
    return values.size() > 2 && step == 1 && (values[0] == 0 || values[0] == 1) && values[1] == values[0] + 1;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!(std::abs(values[i] - values[0] - i * step) <= std::max(0.6 * step, 0.03 * rise))) return false;
  }
  return rise > 0 && std::ranges::is_sorted(values);
}

bool is_ramp(const Line& line) {
  std::vector<double> values;
  for (const std::string_view cell : line.cells) {
    if (const std::optional<double> value = number_in(cell)) values.push_back(*value);
  }
  return !values.empty() && is_ramp(values);
}

class Surveyor {
 public:
  Surveyor(const InputFile& file, const ReadOptions& options) : file_(file.name()), options_(options) {
    std::size_t bytes = 0;
    each_line(file, [&](std::size_t number, std::string_view text) {
      lines_.push_back({number, std::string(text)});
      bytes += text.size();
      return lines_.size() < lines_surveyed && (bytes < bytes_surveyed || lines_.size() < 12) &&
             bytes < 16 * bytes_surveyed;
    });
  }

  TextLayout survey() {
    const Line& typical = choose_typical();
    find_start(typical);
    if (layout_.separator == ',' && has_decimal_commas()) {
      layout_.separator = ';';
      for (Line& line : lines_) line.split(';');
      find_start(typical);
    }
    check_thousands();
    layout_.cells = typical.cells.size();
    find_fields(typical);
    drop_axis();
    if (!options_.array.empty()) choose_column();
    for (const Line& line : titles()) {
      if (line.cells.size() == 4 && line.cells[0] == "Segments" && line.cells[2] == "SegmentSize")
        layout_.segments = std::max(std::min(1e9, number_in(line.cells[1]).value_or(1)), 1.0);
    }
    if (layout_.samples.empty()) fail_no_numbers();
    layout_.first_line = lines_[start_].number;
    if (start_ > 0) layout_.heading = titles().back().text;
    check_lone_zero();
    return layout_;
  }

 private:
  [[noreturn]] void fail_no_numbers() const {
    throw Error(file_,
                "is text without a table of samples; name a file of traces, and give texts with --plaintexts FILE");
  }

  std::span<const Line> titles() const { return std::span(lines_).first(start_); }
  auto data() const {
    return std::span(lines_).subspan(start_) |
           std::views::filter([](const Line& line) { return !is_comment(line.text); });
  }

  // The last of the kind of line that holds the most numbers.
  const Line& choose_typical() {
    std::map<std::tuple<char, std::size_t, std::size_t>, std::pair<std::size_t, const Line*>> kinds;
    for (Line& line : lines_) {
      const char separator = separator_in(line.text);
      line.split(separator);
      auto& [numbers, example] = kinds[{separator, line.cells.size(), line.numbers}];
      numbers += is_comment(line.text) ? 0 : line.numbers;
      example = &line;
    }
    const auto best = std::ranges::max_element(kinds, {}, [](const auto& kind) { return kind.second; });
    if (best == kinds.end() || best->second.first == 0) fail_no_numbers();
    layout_.separator = std::get<0>(best->first);
    for (Line& line : lines_) line.split(layout_.separator);
    return *best->second.second;
  }

  // A line of data that is damaged or short starts the table too, and is refused when it is read.
  void find_start(const Line& typical) {
    layout_.samples.clear();
    for (std::size_t column = 0; column < typical.cells.size(); ++column) {
      if (typical.has_number_at(column) && !is_block(typical.cells[column])) layout_.samples.push_back(column);
    }
    const auto is_data = [&](const Line& line) {
      const bool fits =
          std::ranges::all_of(layout_.samples, [&](std::size_t column) { return line.has_number_at(column); });
      const bool same_start = line.has_number_at(0) == typical.has_number_at(0) || !typical.has_number_at(0);
      const bool mostly_numbers =
          (line.numbers >= 8 && 5 * line.numbers >= 4 * line.cells.size()) ||
          (line.cells.size() == typical.cells.size() && line.numbers >= 3 && 4 * line.numbers >= line.cells.size());
      return !is_comment(line.text) &&
             ((fits && same_start &&
               (layout_.samples.size() > 1 || line.numbers == 1 || line.cells.size() == typical.cells.size())) ||
              mostly_numbers);
    };
    start_ = std::ranges::find_if(lines_, is_data) - lines_.begin();
    if (start_ == lines_.size()) fail_no_numbers();
    const bool indexed = typical.has_number_at(0) && has_index_below_start();
    // A heading of numbers, as pandas writes, or a row of times.
    const auto is_heading = [&](const Line& line) {
      return is_ramp(line) || is_numbering(line.cells) || (!line.cells.empty() && line.cells[0].empty() && indexed);
    };
    const auto next = std::ranges::find_if_not(lines_.begin() + start_ + 1, lines_.end(), is_comment, &Line::text);
    if (next != lines_.end() && is_heading(lines_[start_]) && !is_heading(*next)) start_ = next - lines_.begin();
  }

  // Without one, an empty first cell is a missing sample, and no sign of a heading.
  bool has_index_below_start() const {
    std::vector<double> values = values_at(0);
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (!values.empty() && is_ramp(values)) return true;
    std::ranges::sort(values);
    return std::ranges::adjacent_find(values) == values.end() &&
           std::ranges::all_of(values, [](double value) { return value >= 0 && value == std::floor(value); });
  }

  std::string_view heading_of(std::size_t column) const {
    const auto heads = [&](const Line& line) { return line.cells.size() >= layout_.cells; };
    const auto is_unit = [](std::string_view cell) {
      return cell.starts_with('(') || std::ranges::count(units, lower_case(cell)) > 0;
    };
    if (start_ == 0 || !heads(lines_[start_ - 1])) return {};
    // Units may follow the names.
    const bool of_units =
        start_ > 1 && heads(lines_[start_ - 2]) && is_unit(lines_[start_ - 1].cells[layout_.cells - 1]);
    return lines_[start_ - (of_units ? 2 : 1)].cells[column];
  }

  void check_lone_zero() const {
    const auto is_whole = [](const Line& line) { return line.text.find_first_of(".,") == std::string::npos; };
    auto rows = data();
    if (layout_.cells == 1 && start_ == 0 && lines_.front().text == "0" && lines_.size() > 8 &&
        std::ranges::count_if(rows, is_whole) == 1)
      throw Error(
          file_,
          "its first line, '0', could be a sample or pandas's heading; save it with header=False, or add a heading");
  }

  std::vector<double> values_at(std::size_t column) const {
    std::vector<double> values;
    for (const Line& line : data())
      values.push_back(line.has_number_at(column) ? number_in(line.cells[column]).value() : NAN);
    return values;
  }

  // One column of "0,25", or two of whole numbers?
  bool has_decimal_commas() const {
    const auto may_be_decimal = [](const Line& line) {
      return line.cells.size() <= 2 && line.text.find_first_of(". \"") >= trimmed(line.text).size() &&
             line.text.find(",-") == std::string::npos && !line.text.starts_with(',') && !is_block(line.cells.front());
    };
    const auto must_be_decimal = [](const Line& line) {
      return line.cells.size() == 1 || line.cells[0] == "-0" ||
             (line.cells[1].size() > 1 && line.cells[1].starts_with('0'));
    };
    auto rows = data();
    if (layout_.samples.size() != 2 || std::ranges::any_of(rows, [](const Line& line) { return line.cells.empty(); }) ||
        !std::ranges::all_of(rows, may_be_decimal))
      return false;
    if (std::ranges::any_of(rows, must_be_decimal)) return true;
    if (start_ > 0 && titles().back().cells.size() <= 2) return titles().back().cells.size() == 1;
    if (is_ramp(values_at(0))) return false;
    const Line& first = lines_[start_];
    throw Error(
        file_, fmt::format(
                   "line {} ('{:.40}') could be one number with a decimal comma, or two; add a heading for each column",
                   first.number, first.text));
  }

  // "1,536" beside "512" may be either of two numbers.
  void check_thousands() const {
    for (const char mark : {',', '.'}) {
      bool possible = mark == ',' || layout_.separator == ';';
      bool unmarked = false;
      std::optional<std::pair<std::size_t, std::string_view>> example;
      for (const Line& line : data()) {
        for (const std::string_view cell : line.cells) {
          const std::string_view digits = trimmed(cell, "+-");
          const std::size_t at = digits.find(mark);
          unmarked |= at == std::string_view::npos && digits.size() == 3;
          if (at == std::string_view::npos) continue;
          possible &= at <= 3 && digits.size() == at + 4 && !digits.starts_with('0');
          if (!example) example.emplace(line.number, cell);
        }
      }
      if (!possible || !unmarked || !example) continue;
      throw Error(
          file_,
          fmt::format(
              "in '{}' on line {}, the '{}' could mark thousands or decimals; save it without separators for thousands",
              example->second, example->first, mark));
    }
  }

  std::string guess_field(std::size_t column, const Line& typical) {
    const bool constant = std::ranges::all_of(data(), [&](const Line& line) {
      return column < line.cells.size() && line.cells[column] == typical.cells[column];
    });
    std::string name = "plaintext";
    if (layout_.fields.contains(name)) name = layout_.fields.contains("ciphertext") ? "data" : "ciphertext";
    if (constant && lines_.size() > start_ + 1) name = "key";
    layout_.notes.push_back(fmt::format("Column {} has no heading, and was taken for the {}.", column + 1, name));
    return name;
  }

  void find_fields(const Line& typical) {
    std::vector<std::string> names(layout_.cells);
    for (std::size_t column = 0; column < names.size() && start_ > 0; ++column)
      names[column] = field_of_heading(heading_of(column));
    for (std::size_t column = 0, end = 0; column < layout_.cells; column = end) {
      std::string name = names[column];
      const bool block = is_block(typical.cells[column]);
      for (end = column + 1; !block && !name.empty() && end < layout_.cells && names[end] == name;) ++end;
      const std::size_t width = end - column;
      const std::size_t others = layout_.samples.size() - std::min(width, layout_.samples.size());
      if (const std::string_view* full = initials.find(name);
          full != nullptr && others > 0 && width % 8 == 0 && width >= 16 && width <= 32)
        name = *full;
      // A scope's channel may be called "output".
      const bool named = (is_cipher_field(name) && (width >= 16 || others >= 4)) ||
                         (std::ranges::count(other_fields, name) > 0 && others > 0);
      if (block && name == "traces")
        throw Error(file_, "has each trace as a list in one cell; save each sample in a column of its own");
      if (!block && !named) continue;
      if (name.empty()) name = guess_field(column, typical);
      layout_.fields.emplace(name, Columns{column, end - column});
      std::erase_if(layout_.samples, [&](std::size_t own) { return own >= column && own < end; });
    }
  }

  void drop_axis() {
    if (layout_.samples.size() > 1 && names_time(heading_of(layout_.samples.back())) &&
        !names_time(heading_of(layout_.samples.front())))
      std::ranges::rotate(layout_.samples, layout_.samples.end() - 1);
    while (layout_.samples.size() > 1) {
      const std::size_t column = layout_.samples.front();
      const std::string heading = lower_case(trimmed(heading_of(column), "#% "));
      const std::vector<double> values = values_at(column);
      const bool says_time = names_time(heading);
      const bool says_index = heading == "index" || heading == "id" || heading.starts_with("unnamed") ||
                              (heading == "trace" && std::ranges::is_sorted(values)) ||
                              (heading.empty() && !heading_of(layout_.samples[1]).empty());
      if (!says_time && !says_index && !is_ramp(values)) return;
      const bool counts = values.size() < 2 || values[1] - values[0] == 1;
      // Beside many samples, a time that is a date or is uneven is that of the capture.
      const bool of_samples = layout_.samples.size() <= 9 || (std::abs(values.front()) < 1e5 && is_ramp(values));
      layout_.timed |=
          layout_.fields.empty() && of_samples && (says_time || heading == "sample" || !counts) && !says_index;
      layout_.samples.erase(layout_.samples.begin());
    }
  }

  void choose_column() {
    const std::vector<std::size_t>& samples = layout_.samples;
    auto found = std::ranges::find(samples, lower_case(options_.array),
                                   [&](std::size_t column) { return lower_case(heading_of(column)); });
    if (found == samples.end())
      found = std::ranges::find(samples, options_.array, [](std::size_t column) { return std::to_string(column + 1); });
    if (found == samples.end())
      throw Error(file_,
                  fmt::format("has no column of samples '{}'; give its heading, or its number from 1", options_.array));
    layout_.samples = {*found};
  }

  std::string file_;
  const ReadOptions& options_;
  std::vector<Line> lines_;
  std::size_t start_ = 0;
  TextLayout layout_;
};

}  // namespace

TextLayout find_layout(const InputFile& file, const ReadOptions& options) { return Surveyor(file, options).survey(); }

}  // namespace sidelight
