#pragma once

#include <span>
#include <vector>

#include "sidelight/traces/read_options.hpp"

namespace sidelight {

struct ArrayEntry {
  std::string name;
  std::vector<std::size_t> dimensions;
};

struct ArrayChoice {
  std::size_t index;
  std::vector<std::string> notes{};
};

// Which of a file's arrays holds the traces: the one that the user names, one with a name for traces, or one that is
// far larger than the rest. Throws if that leaves it open.
ArrayChoice choose_traces(const std::string& file, std::span<const ArrayEntry> arrays, const ReadOptions& options);

}  // namespace sidelight
