#pragma once

#include <filesystem>
#include <optional>

#include "sidelight/traces/read_options.hpp"

namespace sidelight {

// A word or number that goes with each trace, such as its class. Values that differ only in letter case, padding or
// the way a number is written are one category, under the first spelling. A blank or NaN has an empty name.
struct Categories {
  std::vector<std::string> names;
  std::vector<std::uint32_t> of_trace;

  const std::string& name_of(std::size_t trace) const { return names[of_trace[trace]]; }
};

// What all spellings of one category have in common.
std::string category_key(std::string_view name);

// Those of the first field that has one of these names, in any letter case and in singular or plural. Absent if there
// is none. The set must be a whole file's. Rows of several numbers must be one-hot.
std::optional<Categories> read_categories(const TraceSet& traces, std::span<const std::string_view> names);

inline constexpr std::array<std::string_view, 4> label_names{"label", "class", "y", "target"};

// From an npy file, a text file with one label a line and perhaps a heading, or a table with a column of labels.
Categories read_category_file(const std::filesystem::path& path, const TraceSet& traces, const ReadOptions& options);

}  // namespace sidelight
