#include "sidelight/traces/formats/byte_text.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "sidelight/core/lines.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/text_file.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/cells.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {
namespace {

struct Token {
  std::string_view text;
  // By "0x" or "\x".
  bool marked_hex;
};

void split_tokens(std::string_view text, std::vector<Token>& tokens) {
  static constexpr auto gaps = [] {
    std::array<bool, 256> table{};
    for (const unsigned char c : std::string_view(" \t\r\n,;:|_[]{}()\"'\\")) table[c] = true;
    return table;
  }();
  tokens.clear();
  // Among numbers a dash is a sign, since Java's bytes have one.
  const bool dashes_part = text.find_first_of(" \t,;.") == std::string_view::npos && !text.starts_with('-');
  for (std::size_t at = 0, start = 0; at <= text.size(); ++at) {
    if (at < text.size() && !gaps[static_cast<unsigned char>(text[at])] && (text[at] != '-' || !dashes_part)) continue;
    const std::string_view word = text.substr(start, at - start);
    std::size_t mark = word.starts_with("0x") || word.starts_with("0X") ? 2 : 0;
    if (word.starts_with('x') && start > 0 && text[start - 1] == '\\') mark = 1;
    if (!word.empty()) tokens.push_back({word.substr(mark), mark > 0});
    start = at + 1;
  }
}

int hex_digit(char c) {
  if (c >= '0' && c <= '9') return c - '0';
  return (c | ' ') >= 'a' && (c | ' ') <= 'f' ? (c | ' ') - 'a' + 10 : -1;
}

bool is_hex(const Token& token) {
  return !token.text.empty() && std::ranges::none_of(token.text, [](char c) { return hex_digit(c) < 0; });
}

std::optional<std::uint8_t> decimal_in(const Token& token) {
  const bool too_long = token.text.size() > 3 && token.text.find('.') == std::string_view::npos && token.text[0] != '-';
  const std::optional<double> number = token.marked_hex || too_long ? std::nullopt : number_in(token.text);
  if (!number || !(*number >= -128 && *number <= 255) || *number != std::floor(*number)) return std::nullopt;
  return static_cast<std::uint8_t>(static_cast<int>(*number));
}

// What a first look at all the values shows.
struct Survey {
  std::optional<TextValue> not_hex;
  std::optional<TextValue> not_decimal;
  bool hints_at_hex = false;
  bool hints_at_decimal = false;
  // Of values that are one run of digits.
  std::size_t longest = 0;
  bool leading_zero = false;

  void add(std::size_t place, std::span<const Token> tokens) {
    for (const Token& token : tokens) {
      const std::size_t size = token.text.size();
      const bool whole_bytes = size == 1 || size % 2 == 0 || (tokens.size() == 1 && size > 3) || token.marked_hex;
      if (!not_hex && !(is_hex(token) && whole_bytes)) not_hex = {place, std::string(token.text)};
      if (!not_decimal && !decimal_in(token)) not_decimal = {place, std::string(token.text)};
      hints_at_hex |= size == 2 && token.text[0] == '0';
      hints_at_decimal |= size != 2;
    }
    if (tokens.size() != 1) return;
    longest = std::max(longest, tokens[0].text.size());
    leading_zero |= tokens[0].text.starts_with('0');
  }

  bool means_hex(const std::string& file, std::string_view place_name) const {
    if (not_hex && not_decimal) {
      // Whichever reading got further is the likelier.
      const TextValue& odd = not_hex->line > not_decimal->line || (not_hex->line == not_decimal->line && longest > 3)
                                 ? *not_hex
                                 : *not_decimal;
      throw Error(file, fmt::format("{} {} has '{:.40}', which is not bytes as the others are; write each value in "
                                    "hex, or as numbers from 0 to 255",
                                    place_name, odd.line, odd.text));
    }
    if (not_hex || not_decimal) return !not_hex;
    if (hints_at_hex != hints_at_decimal) return hints_at_hex;
    throw Error(file, "its values could be hex or decimal; put 0x before hex, or .0 after a decimal number");
  }
};

void append_hex(std::string_view digits, std::size_t length, std::vector<std::uint8_t>& bytes) {
  bytes.resize(bytes.size() + (std::max(length, digits.size()) + 1) / 2);
  for (std::size_t i = 0; i < digits.size(); ++i)
    bytes[bytes.size() - 1 - i / 2] |= hex_digit(digits[digits.size() - 1 - i]) << (4 * (i % 2));
}

bool is_bytes(std::string_view text) {
  std::vector<Token> tokens;
  split_tokens(text, tokens);
  return !tokens.empty() &&
         std::ranges::all_of(tokens, [](const Token& token) { return is_hex(token) || number_in(token.text); });
}

// A log has "pt=", "Trace 3: " or "bytearray(b'" before each value.
std::string_view without_caption(std::string_view line) {
  for (const std::string_view mark : {"(b'", "=", ": "}) {
    const std::size_t at = line.find(mark);
    if (at == std::string_view::npos || at != line.rfind(mark) || is_comment(line)) continue;
    if (line.substr(0, at).find_first_of(",;\t") == std::string_view::npos && at < 28)
      return line.substr(at + mark.size());
  }
  return line;
}

// Where in a file's lines the field is.
class ByteColumns {
 public:
  ByteColumns(const InputFile& file, const std::string& field) {
    std::vector<TextValue> lines;
    each_line(file, [&](std::size_t line, std::string_view text) {
      if (!is_comment(text) || lines.empty()) lines.push_back({line, std::string(text)});
      return lines.size() < 40;
    });
    if (lines.empty()) throw Error(file.name(), "is empty; check that it was saved");
    // Neither a title nor a last line that was cut short.
    for (TextValue& line : lines) line.text = std::string(without_caption(line.text));
    const TextValue& typical = lines[lines.size() < 6 ? lines.size() - 1 : lines.size() - 2];
    separator_ = separator_in(typical.text);
    split_cells(typical.text, separator_, cells_);
    const std::vector<std::string_view> cells = cells_;
    columns_ = {0, cells.size()};
    if (!choose_by_heading(lines, cells.size(), file.name(), field)) choose_by_content(cells, file.name(), field);
    const std::size_t length = text_of(typical.text).size();
    for (const TextValue& line : lines) {
      split_cells(line.text, separator_, cells_);
      const bool numbering = is_numbering(cells_) && line.text != typical.text;
      if (line.line >= first_line_ && !numbering && (&line == &typical || looks_like_value(line.text, length))) {
        first_line_ = line.line;
        break;
      }
    }
  }

  bool holds_value(std::size_t line, std::string_view text) const { return line >= first_line_ && !is_comment(text); }

  std::string_view text_of(std::string_view line) {
    line = without_caption(line);
    if (whole_line_) return line;
    split_cells(line, separator_, cells_);
    if (cells_.size() <= columns_.first) return {};
    const std::string_view last = cells_[std::min(columns_.end(), cells_.size()) - 1];
    const std::size_t start = cells_[columns_.first].data() - line.data();
    return line.substr(start, last.data() + last.size() - line.data() - start);
  }

  // The number in a column before the field's.
  std::optional<double> index_of(std::string_view line) {
    if (columns_.first == 0) return std::nullopt;
    split_cells(line, separator_, cells_);
    return cells_.empty() ? std::nullopt : number_in(cells_.front());
  }

 private:
  // A first value with a slip in it must not pass for a title.
  bool looks_like_value(std::string_view line, std::size_t length) {
    const std::string_view text = text_of(line);
    const std::size_t strange = std::ranges::count_if(
        text, [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0 && hex_digit(c) < 0 && c != 'x'; });
    return !is_comment(line) && 2 * text.size() > length && (is_bytes(text) || (strange <= 2 && text.size() >= 24));
  }

  bool choose_by_heading(std::span<const TextValue> lines, std::size_t count, const std::string& file,
                         const std::string& field) {
    for (const TextValue& line : lines) {
      split_cells(trimmed(line.text, "#% "), separator_, cells_);
      const auto is_own = [&](std::string_view heading) { return field_of_heading(heading) == field; };
      const auto first = std::ranges::find_if(cells_, is_own);
      if (cells_.size() != count || std::ranges::any_of(cells_, is_block)) continue;
      const auto other = std::ranges::find_if(cells_, is_cipher_field, field_of_heading);
      if (first == cells_.end() && other != cells_.end() && is_cipher_field(field))
        throw Error(
            file, fmt::format("is headed '{:.40}', and was given for the {}s; check the option, or change the heading",
                              *other, field));
      if (count == 1 || first == cells_.end()) continue;
      columns_ = {static_cast<std::size_t>(first - cells_.begin()),
                  static_cast<std::size_t>(std::find_if_not(first, cells_.end(), is_own) - first)};
      first_line_ = line.line + 1;
      return true;
    }
    return false;
  }

  void choose_by_content(std::span<const std::string_view> cells, const std::string& file, const std::string& field) {
    const auto blocks = std::ranges::count_if(cells, is_block);
    if (blocks > 1)
      throw Error(file,
                  fmt::format("has {} columns that could be the {}s; head the right one '{}'", blocks, field, field));
    if (blocks == 1) {
      columns_ = {static_cast<std::size_t>(std::ranges::find_if(cells, is_block) - cells.begin()), 1};
    } else if (cells.size() > 16 && cells.size() % 8 == 1) {
      // The first is an index or a name.
      columns_ = {1, cells.size() - 1};
    } else {
      whole_line_ = true;
    }
  }

  char separator_ = ' ';
  Columns columns_;
  bool whole_line_ = false;
  std::size_t first_line_ = 0;
  std::vector<std::string_view> cells_;
};

// Rows that were sorted or shuffled may or may not go with the traces as they stand.
void check_order(const InputFile& file, ByteColumns& columns) {
  double count = 0;
  double sum = 0;
  double lowest = HUGE_VAL;
  double highest = -HUGE_VAL;
  std::size_t first_fall = 0;
  each_line(file, [&](std::size_t line, std::string_view text) {
    if (!columns.holds_value(line, text)) return true;
    const std::optional<double> index = columns.index_of(text);
    if (!index) return false;
    if (*index < highest && first_fall == 0) first_fall = line;
    lowest = std::min(lowest, *index);
    highest = std::max(highest, *index);
    ++count;
    sum += *index;
    return true;
  });
  if (first_fall > 0 && count > 2 && highest - lowest + 1 == count && 2 * sum == count * (lowest + highest)) {
    throw Error(file.name(),
                fmt::format("has an index in its first column that is out of order at line {}; sort the rows "
                            "by it, or remove it if they are in the traces' order",
                            first_fall));
  }
}

}  // namespace

bool is_block(std::string_view cell) {
  if (cell.size() < 28) return false;
  std::vector<Token> tokens;
  split_tokens(cell, tokens);
  return (tokens.size() >= 16 || std::ranges::all_of(tokens, is_hex)) && is_bytes(cell);
}

TablePointer parse_bytes(const std::string& file, std::string_view place_name, const TextSource& source) {
  Survey survey;
  std::vector<Token> tokens;
  source([&](std::size_t place, std::string_view text) {
    split_tokens(text, tokens);
    survey.add(place, tokens);
  });
  const bool hex = survey.means_hex(file, place_name);
  Spool spool(file);
  TableShape shape;
  std::vector<std::uint8_t> bytes;
  source([&](std::size_t place, std::string_view text) {
    split_tokens(text, tokens);
    bytes.clear();
    for (const Token& token : tokens) {
      // Python's hex() drops leading zeros.
      const bool unpadded = tokens.size() == 1 && token.marked_hex && !survey.leading_zero;
      if (hex && tokens.size() == 1 && token.text.size() % 2 == 1 && token.text.size() > 1 && !unpadded) {
        throw Error(file, fmt::format("{} {} has {} hex digits; write two for each byte, with any leading zeros",
                                      place_name, place, token.text.size()));
      }
      hex ? append_hex(token.text, unpadded ? survey.longest : 0, bytes) : bytes.push_back(decimal_in(token).value());
    }
    if (shape.rows++ == 0) shape.width = bytes.size();
    if (bytes.empty() || bytes.size() != shape.width) {
      throw Error(file, fmt::format("{} {} has {}, and the first has {}; give each the same number", place_name, place,
                                    counted(bytes.size(), "byte"), shape.width));
    }
    spool.append(std::as_bytes(std::span(bytes)));
  });
  return spool.finish(shape);
}

TablePointer read_byte_lines(const InputFile& file, const std::string& field) {
  ByteColumns columns(file, field);
  check_order(file, columns);
  return parse_bytes(file.name(), "line", [&](const auto& take) {
    each_line(file, [&](std::size_t line, std::string_view text) {
      if (columns.holds_value(line, text)) take(line, columns.text_of(text));
      return true;
    });
  });
}

}  // namespace sidelight
