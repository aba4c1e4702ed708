#pragma once

#include <map>
#include <vector>

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/read_options.hpp"
#include "sidelight/traces/table.hpp"

namespace sidelight {

// What the first lines of a text file show of its table.
struct TextLayout {
  char separator = ' ';
  std::size_t first_line = 0;
  // In a line.
  std::size_t cells = 0;
  // The cells that are samples.
  std::vector<std::size_t> samples{};
  std::map<std::string, Columns> fields{};
  // Whether a column of times ran beside them, so that each of the others is a trace.
  bool timed = false;
  // A LeCroy sequence has its segments one after another.
  std::size_t segments = 1;
  // The line before the first, which comes again wherever the file was appended to.
  std::string heading{};
  std::vector<std::string> notes{};
};

TextLayout find_layout(const InputFile& file, const ReadOptions& options);

}  // namespace sidelight
