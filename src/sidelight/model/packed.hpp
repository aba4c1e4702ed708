#pragma once

#include <cstring>
#include <vector>

#include "sidelight/model/json.hpp"

// Arrays as the bytes of a JSON value, for jobs that travel between machines of one kind.
namespace sidelight {

template <typename T>
Json packed(const std::vector<T>& values) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(values.data());
  return Json::binary(std::vector(bytes, bytes + values.size() * sizeof(T)));
}

template <typename T>
std::vector<T> unpacked(const Json& json) {
  const auto& bytes = json.get_binary();
  std::vector<T> values(bytes.size() / sizeof(T));
  std::copy_n(bytes.data(), values.size() * sizeof(T), reinterpret_cast<std::uint8_t*>(values.data()));
  return values;
}

}  // namespace sidelight
