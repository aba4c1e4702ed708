#pragma once

#include <functional>
#include <string_view>

#include "sidelight/core/input_file.hpp"

namespace sidelight {

// Lines count from 1. Returns whether to go on.
using LineVisitor = std::function<bool(std::size_t line, std::string_view text)>;

// Visits the lines that hold more than padding and separators, whatever ends them, and without a byte-order mark. Only
// a few megabytes are in memory at once.
void each_line(const InputFile& file, const LineVisitor& visit);

// By its first few thousand bytes.
bool is_text(const InputFile& file);

}  // namespace sidelight
