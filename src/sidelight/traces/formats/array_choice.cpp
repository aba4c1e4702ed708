#include "sidelight/traces/formats/array_choice.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "sidelight/traces/trace_set.hpp"

namespace sidelight {
namespace {

double size_of(const ArrayEntry& array) {
  return std::accumulate(array.dimensions.begin(), array.dimensions.end(), 1.0, std::multiplies());
}

// Of a member of a struct, the last part counts.
std::string meaning_of(const ArrayEntry& array) { return standard_name(array.name.substr(array.name.rfind('.') + 1)); }

bool is_something_else(const ArrayEntry& array) {
  const std::string meaning = lower_case(meaning_of(array));
  return is_cipher_field(meaning) || meaning == "t" || meaning.starts_with("time") || meaning.starts_with("label") ||
         meaning.starts_with("mask");
}

std::string list_of(std::span<const ArrayEntry* const> arrays) {
  std::vector<std::string> entries;
  for (const ArrayEntry* array : arrays.first(std::min<std::size_t>(arrays.size(), 6)))
    entries.push_back(fmt::format("{:.40} ({})", array->name, fmt::join(array->dimensions, " × ")));
  return entries.empty() ? "no arrays of numbers" : fmt::format("{}", fmt::join(entries, ", "));
}

}  // namespace

ArrayChoice choose_traces(const std::string& file, std::span<const ArrayEntry> arrays, const ReadOptions& options) {
  // The largest first, since `samples` may also be a count or a time axis.
  std::vector<const ArrayEntry*> all;
  for (const ArrayEntry& array : arrays) all.push_back(&array);
  std::ranges::stable_sort(all, std::greater(), [](const ArrayEntry* array) { return size_of(*array); });
  const auto index_of = [&](const ArrayEntry* array) { return static_cast<std::size_t>(array - arrays.data()); };
  for (const ArrayEntry* array : all) {
    if (array->name == (options.array.empty() ? "traces" : options.array)) return {index_of(array)};
  }
  if (!options.array.empty())
    throw Error(file, fmt::format("has no array '{}'; choose from {}", options.array, list_of(all)));
  std::vector<const ArrayEntry*> open = all;
  std::erase_if(open, [](const ArrayEntry* array) { return is_something_else(*array); });
  for (const ArrayEntry* array : open) {
    if (meaning_of(*array) == "traces" && (size_of(*array) > 1 || open.size() == 1)) return {index_of(array)};
  }
  if (!open.empty() && (open.size() == 1 || size_of(*open[0]) >= 8 * size_of(*open[1]))) return {index_of(open[0])};
  if (!options.guess || all.empty()) {
    throw Error(file, fmt::format("has no array named 'traces' (it has {}); name the right one with --array NAME",
                                  list_of(all)));
  }
  const ArrayEntry* largest = open.empty() ? all.front() : open.front();
  return {index_of(largest),
          {fmt::format(
              "No array is named 'traces', so this is '{:.40}'. The file has {}; other commands need --array NAME.",
              largest->name, list_of(all))}};
}

}  // namespace sidelight
