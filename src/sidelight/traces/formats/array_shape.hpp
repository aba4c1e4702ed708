#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sidelight/traces/table.hpp"

namespace sidelight {

// How an array with these dimensions is seen as a table, given its standard name. A flat array is one trace or one key,
// or else one value for each trace. Further dimensions join the width; traces may only have those of length 1, which
// Keras and PyTorch add for the channel.
TableShape array_shape(const std::string& file, std::string_view name, std::span<const std::size_t> dimensions,
                       NumberType type);

// Throws unless `rows` rows of `row_bytes` are what follows a header, give or take part of a row at the end.
void check_payload(const std::string& file, std::size_t rows, std::size_t row_bytes, std::size_t payload_bytes);

}  // namespace sidelight
