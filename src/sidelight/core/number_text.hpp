#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace sidelight {

// Absent unless all of the text is such a number.
template <typename Number>
std::optional<Number> exact_number(std::string_view text) {
  Number number{};
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace sidelight
