#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "sidelight/core/runtime.hpp"

namespace sidelight {

struct Joining {
  // The folder of `guard queries`, or a manifest.
  std::filesystem::path queries{};
  // In the order in which they were taken.
  std::vector<std::filesystem::path> captures{};
  // The inferences that ran before the first query, as to warm up.
  std::size_t skip = 0;
  // The query that the next one ran. Unless this is given, there must be an inference for every query.
  std::optional<std::size_t> first_query{};
};

struct Joined {
  std::size_t queries;
  std::size_t traces;
  // Inferences that lost readings, or in which the sensor or the trigger stuck.
  std::size_t broken;
};

// Cuts captures at their triggers, and writes each inference with its query's labels as a trace set.
Joined join_captures(const Joining& joining, const std::filesystem::path& out, const Runtime& runtime);

}  // namespace sidelight
