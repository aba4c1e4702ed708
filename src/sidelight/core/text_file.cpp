#include "sidelight/core/text_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/core/error.hpp"
#include "sidelight/core/input_file.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight {

std::vector<TextValue> read_column(const std::filesystem::path& path) {
  const InputFile file(path);
  const std::string content = file.read(0, file.size());
  if (content.find('\0') != std::string::npos) {
    throw Error(file.name(), "is not plain text (it may be UTF-16); save it as UTF-8");
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string_view rest = std::string_view(content).substr(content.starts_with(byte_order_mark) ? 3 : 0);
  std::vector<TextValue> values;
  for (std::size_t line = 1; !rest.empty(); ++line) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    std::string_view text = trimmed(rest.substr(0, end), " \t,;");
    rest.remove_prefix(std::min(end + (rest.substr(end).starts_with("\r\n") ? 2 : 1), rest.size()));
    const bool quoted = text.starts_with('"') && text.find('"', 1) == text.size() - 1;
    if (quoted) text = trimmed(text.substr(1, text.size() - 2));
    if (!quoted && text.find_first_of(",;\t") != std::string_view::npos) {
      throw Error(
          file.name(),
          fmt::format("line {} has several values ('{:.40}'); keep one column, with one value a line", line, text));
    }
    if (!text.empty()) values.push_back({line, std::string(text)});
  }
  return values;
}

}  // namespace sidelight
