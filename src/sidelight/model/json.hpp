#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace sidelight {

using Json = nlohmann::ordered_json;

// Text that is not valid UTF-8, as a file's name may be, is kept as far as it can be.
inline std::string to_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <typename T>
std::optional<T> unless_null(const Json& value) {
  return value.is_null() ? std::nullopt : std::optional(value.get<T>());
}

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace sidelight
