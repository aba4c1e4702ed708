#pragma once

#include <functional>
#include <string>

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/table.hpp"

// Plaintexts, keys and the like, written in hex or as numbers.
namespace sidelight {

// Visits every value, with the place that a message should give for it. It is called twice.
using TextSource = std::function<void(const std::function<void(std::size_t place, std::string_view text)>&)>;

// Whether hex or decimal is decided by all of them together. `place_name` is "line" or "row".
TablePointer parse_bytes(const std::string& file, std::string_view place_name, const TextSource& source);

// Whether a cell by itself is 16 bytes or more.
bool is_block(std::string_view cell);

// A file with a value on each line, or a table with a column or a group of columns for the field.
TablePointer read_byte_lines(const InputFile& file, const std::string& field);

}  // namespace sidelight
