#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "sidelight/core/error.hpp"
#include "sidelight/model/json.hpp"

namespace sidelight::study {

// A setting's value, to be read as one kind of thing.
struct Value {
  std::string_view name;
  const Json& json;

  [[noreturn]] void fail(std::string_view expected) const {
    throw UsageError(fmt::format("{} cannot be {}; give {}", name, to_text(json), expected));
  }

  std::string text() const {
    if (!json.is_string() || json.get<std::string>().empty()) fail("text in quotes");
    return json;
  }

  bool flag() const {
    if (!json.is_boolean()) fail("true or false");
    return json;
  }

  double real(double lowest, double highest) const {
    if (!json.is_number() || !(json >= lowest && json <= highest))
      fail(fmt::format("a number from {} to {}", lowest, highest));
    return json;
  }

  std::size_t whole(std::size_t lowest, std::size_t highest) const {
    const double number = json.is_number() ? json.get<double>() : -1;
    if (!(number >= lowest && number <= highest) || number != std::floor(number)) {
      fail(fmt::format("a whole number from {} to {}", lowest, highest));
    }
    return json;
  }
};

template <typename Job>
struct Setting {
  std::string_view name;
  void (*apply)(Job&, const Value&);
};

// In the order of the table.
template <typename Job, std::size_t Count>
Job with_settings(const std::array<Setting<Job>, Count>& table, const Json& settings) {
  Job job;
  for (const auto& [name, apply] : table) {
    if (const auto value = settings.find(name); value != settings.end()) apply(job, {name, *value});
  }
  return job;
}

// What a study's file may say about one of Sidelight's two jobs.
struct Subject {
  std::vector<std::string_view> settings;
  // The first is the default.
  std::vector<std::string_view> plots;
  // Both throw UsageError: the first for values that no job could take, and the second unless they make a whole job.
  void (*check_values)(const Json& settings);
  void (*check_job)(const Json& settings);
};

template <typename Job, std::size_t Count>
std::vector<std::string_view> names_in(const std::array<Setting<Job>, Count>& table) {
  std::vector<std::string_view> names(Count);
  std::ranges::transform(table, names.begin(), &Setting<Job>::name);
  return names;
}

}  // namespace sidelight::study
