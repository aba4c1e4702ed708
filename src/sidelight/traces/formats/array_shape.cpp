#include "sidelight/traces/formats/array_shape.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

TableShape array_shape(const std::string& file, std::string_view name, std::span<const std::size_t> dimensions,
                       NumberType type) {
  if (dimensions.empty()) return {1, 1, type};
  // MATLAB has no flat arrays.
  if (name == "key" && dimensions.size() == 2 && dimensions[1] == 1 && dimensions[0] <= 32 && dimensions[0] % 8 == 0) {
    return {1, dimensions[0], type};
  }
  const bool one_row = dimensions.size() == 1 && (name == "traces" || name == "key");
  const auto inner = dimensions.subspan(one_row ? 0 : 1);
  if (name == "traces" && std::ranges::count_if(inner, [](std::size_t length) { return length > 1; }) > 1) {
    throw Error(file, fmt::format("its traces have the shape {}; save one channel, as traces × samples",
                                  fmt::join(dimensions, " × ")));
  }
  std::size_t width = 1;
  for (const std::size_t length : inner) {
    width *= std::min(length, max_samples + 1);
    if (width > max_samples) {
      throw Error(file, fmt::format("claims an array of {}, past the limit of {} numbers a row; repair its header",
                                    fmt::join(dimensions, " × "), with_commas(max_samples)));
    }
  }
  return {one_row ? 1 : dimensions[0], width, type};
}

void check_payload(const std::string& file, std::size_t rows, std::size_t row_bytes, std::size_t payload_bytes) {
  if (row_bytes == 0) return;
  const std::size_t present = payload_bytes / row_bytes;
  if (present < rows) {
    throw Error(file, fmt::format("is truncated: its header counts {} rows and the file holds {}; copy it again, or "
                                  "correct the count",
                                  rows, present));
  }
  if (present > rows) {
    throw Error(file, fmt::format("its header counts {} rows and the file has room for {}; export it again, or correct "
                                  "the count",
                                  rows, present));
  }
}

}  // namespace sidelight
