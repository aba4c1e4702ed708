#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sidelight/study/settings.hpp"

namespace sidelight::study {

inline constexpr int study_format_version = 1;
inline constexpr std::size_t max_jobs = 100'000;

// From which a random search draws.
struct Range {
  double low;
  double high;
  bool logarithmic;
  bool whole;
};

// The values of one setting.
struct Axis {
  std::vector<Json> values{};
  std::optional<Range> range{};
  std::size_t line = 0;

  bool varies() const { return range || values.size() > 1; }
};

using Axes = std::map<std::string, Axis>;

// A table of settings with a name, which is empty if the file has no tables of its kind.
struct Named {
  std::string name;
  Axes axes;
};

struct Experiment {
  std::string title;
  std::size_t line = 1;
  std::vector<Named> data{};
  std::vector<Named> methods{};
  Axes axes{};
  // A random search of so many; a grid if absent.
  std::optional<std::size_t> trials{};
  std::vector<std::string> plots{};
  // Shown with the results: some words, and a table of what others found.
  std::string note{};
  std::vector<std::vector<std::string>> published{};
};

struct StudyFile {
  std::filesystem::path path;
  std::string title;
  // Whether it is about guarding, and not about AES.
  bool guards = false;
  Subject subject{};
  Axes common{};
  std::vector<Experiment> experiments{};
};

// Checks every key and value, and gives the line of the first that is wrong.
StudyFile read_study(const std::filesystem::path& path);

}  // namespace sidelight::study
