#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace sidelight {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

// 12345 as "12,345".
inline std::string with_commas(std::size_t number) {
  std::string digits = std::to_string(number);
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, ",");
  return digits;
}

inline std::string_view trimmed(std::string_view text, std::string_view padding = " \t\r\n") {
  const std::size_t first = text.find_first_not_of(padding);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(padding) + 1 - first);
}

// "1 trace", "2,000 traces".
inline std::string counted(std::size_t count, std::string_view noun) {
  return with_commas(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

}  // namespace sidelight
