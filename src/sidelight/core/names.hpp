#pragma once

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <string_view>
#include <utility>

#include "sidelight/core/error.hpp"

namespace sidelight {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

// The words by which options, files and reports refer to the values of one kind.
template <typename Value, std::size_t Count>
struct Names {
  std::string_view kind;
  std::array<std::pair<std::string_view, Value>, Count> entries;

  const Value* find(std::string_view name) const {
    const auto entry = std::ranges::find(entries, name, &std::pair<std::string_view, Value>::first);
    return entry == entries.end() ? nullptr : &entry->second;
  }

  Value parse(std::string_view name) const {
    if (const Value* value = find(lower_case(name))) return *value;
    throw UsageError("unknown " + std::string(kind) + " '" + std::string(name) + "'; choose from " + list());
  }

  std::string of(const Value& value) const {
    return std::string(std::ranges::find(entries, value, &std::pair<std::string_view, Value>::second)->first);
  }

  std::string list() const {
    std::string all;
    for (const auto& entry : entries) all.append(all.empty() ? "" : ", ").append(entry.first);
    return all;
  }
};

template <typename Value, std::size_t Count>
// NOLINTNEXTLINE(modernize-avoid-c-arrays): lets the compiler count a braced list
constexpr Names<Value, Count> make_names(std::string_view kind, std::pair<std::string_view, Value> (&&entries)[Count]) {
  return {kind, std::to_array(std::move(entries))};
}

}  // namespace sidelight
