#pragma once

#include <hwy/base.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <type_traits>

#include "sidelight/core/names.hpp"

namespace sidelight {

// How a file stores its numbers. Traces stay in this type until a kernel needs them.
enum class NumberType { int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, float32, float64 };

inline constexpr auto number_type_names = make_names<NumberType>("number type", {{"int8", NumberType::int8},
                                                                                 {"uint8", NumberType::uint8},
                                                                                 {"int16", NumberType::int16},
                                                                                 {"uint16", NumberType::uint16},
                                                                                 {"int32", NumberType::int32},
                                                                                 {"uint32", NumberType::uint32},
                                                                                 {"int64", NumberType::int64},
                                                                                 {"uint64", NumberType::uint64},
                                                                                 {"float16", NumberType::float16},
                                                                                 {"float32", NumberType::float32},
                                                                                 {"float64", NumberType::float64}});

// Calls visitor(T{}) with the C++ type that `type` stands for.
template <typename Visitor>
decltype(auto) visit_type(NumberType type, Visitor visitor) {
  switch (type) {
    case NumberType::int8: return visitor(std::int8_t{});
    case NumberType::uint8: return visitor(std::uint8_t{});
    case NumberType::int16: return visitor(std::int16_t{});
    case NumberType::uint16: return visitor(std::uint16_t{});
    case NumberType::int32: return visitor(std::int32_t{});
    case NumberType::uint32: return visitor(std::uint32_t{});
    case NumberType::int64: return visitor(std::int64_t{});
    case NumberType::uint64: return visitor(std::uint64_t{});
    case NumberType::float16: return visitor(hwy::float16_t{});
    case NumberType::float32: return visitor(float{});
    case NumberType::float64: break;
  }
  return visitor(double{});
}

inline std::size_t size_of(NumberType type) {
  return visit_type(type, [](auto number) { return sizeof(number); });
}

// The type of a kind ("int", "uint" or "float") and size, if there is one.
inline std::optional<NumberType> number_type(std::string_view kind, std::size_t bytes) {
  const NumberType* type = number_type_names.find(std::string(kind) + std::to_string(bytes * 8));
  return type != nullptr ? std::optional(*type) : std::nullopt;
}

template <typename T>
double as_double(T number) {
  if constexpr (std::is_same_v<T, hwy::float16_t>) {
    return hwy::F32FromF16(number);
  } else {
    return static_cast<double>(number);
  }
}

// Rows of numbers that lie one after another in memory, in the machine's byte order.
struct Rows {
  const std::byte* data = nullptr;
  NumberType type = NumberType::float32;
  std::size_t count = 0;
  std::size_t width = 0;

  std::size_t row_bytes() const { return width * size_of(type); }
  Rows slice(std::size_t first, std::size_t rows) const { return {data + first * row_bytes(), type, rows, width}; }

  // Calls visitor(std::span<const T>) with every number.
  template <typename Visitor>
  decltype(auto) visit(Visitor visitor) const {
    return visit_type(
        type, [&]<typename T>(T) { return visitor(std::span(reinterpret_cast<const T*>(data), count * width)); });
  }
};

template <typename T>
NumberType number_type_of() {
  const std::string_view whole = std::is_signed_v<T> ? "int" : "uint";
  return number_type(std::is_floating_point_v<T> ? "float" : whole, sizeof(T)).value();
}

// A view of an array as rows of `width` numbers.
template <std::ranges::contiguous_range Numbers>
Rows rows_of(const Numbers& numbers, std::size_t width) {
  return {reinterpret_cast<const std::byte*>(std::ranges::data(numbers)),
          number_type_of<std::ranges::range_value_t<Numbers>>(), std::ranges::size(numbers) / width, width};
}

}  // namespace sidelight
