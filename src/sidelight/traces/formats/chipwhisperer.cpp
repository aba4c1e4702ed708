#include "sidelight/traces/formats/chipwhisperer.hpp"

#include <fmt/format.h>

#include <charconv>
#include <ranges>
#include <set>

#include "sidelight/core/text.hpp"
#include "sidelight/traces/set_joiner.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t longest_settings = std::size_t{4} << 20U;

// Where a project's files are.
struct Store {
  std::string name;
  std::function<std::set<fs::path>(const fs::path& folder)> list;
  std::function<std::string(const fs::path&)> text;
  std::function<NpySource(const fs::path&)> array;
};

// The lines `key = value`, with the keys in lower case. Those that matter are in no other section.
std::map<std::string, std::string> settings_in(std::string_view text) {
  std::map<std::string, std::string> settings;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part.begin(), part.end());
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos)
      settings.emplace(lower_case(trimmed(line.substr(0, equals))), trimmed(line.substr(equals + 1), " \t\r\"'"));
  }
  return settings;
}

// Null if it holds no traces.
std::optional<TraceSet> open_segment(const Store& store, const fs::path& config, std::set<std::string>& notes) {
  const std::set<fs::path> present = store.list(config.parent_path());
  const auto require = [&](const fs::path& path) {
    if (present.contains(path)) return path;
    throw Error(store.name,
                fmt::format("needs {}, which is not there; copy the project with its _data folder", path.string()));
  };
  std::map<std::string, std::string> settings = settings_in(store.text(require(config)));
  const std::string& stated = settings["numtraces"];
  std::size_t count = 0;
  if (std::from_chars(stated.data(), stated.data() + stated.size(), count).ec != std::errc{})
    throw Error(store.name, fmt::format("{} does not say numTraces; save the project again", config.string()));
  if (count == 0) return std::nullopt;
  const auto path_of = [&](std::string_view array) {
    return config.parent_path() / fmt::format("{}{}.npy", settings["prefix"], array);
  };
  // Arrays are saved with the rows that were reserved, and not only those that were filled.
  const auto filled = [&](const NpySource& source, std::string_view name) {
    const TablePointer table = source.table(name);
    if (table->shape().rows >= count) return rows_from(table, 0, count);
    throw Error(source.file, fmt::format("has {}, and its project counts {}; save the project again",
                                         counted(table->shape().rows, "row"), with_commas(count)));
  };
  TraceSet set(store.name, filled(store.array(require(path_of("traces"))), "traces"));
  for (const char* array : {"textin", "textout", "keylist"}) {
    if (!present.contains(path_of(array))) continue;
    const NpySource source = store.array(path_of(array));
    const std::string name = standard_name(array);
    if (source.header.type) {
      set.add_field(name, {filled(source, name), store.name});
    } else {
      notes.insert(
          fmt::format("A segment's {0}s are pickled, and so were not read; give them with --{0}s FILE.", name));
    }
  }
  if (!set.fields().contains("key") && present.contains(path_of("knownkey")))
    set.add_field("key", store.array(path_of("knownkey")).field("key"));
  return set;
}

TraceFile open_from(const Store& store, const fs::path& project) {
  std::map<std::string, std::string> settings = settings_in(store.text(project));
  SetJoiner joiner(store.name);
  std::set<std::string> notes;
  std::set<fs::path> listed;
  bool any = false;
  for (std::size_t number = 0; settings.contains(fmt::format("tracefile{}", number)); ++number) {
    std::string relative = settings[fmt::format("tracefile{}", number)];
    std::ranges::replace(relative, '\\', '/');
    const fs::path config = (project.parent_path() / relative).lexically_normal();
    if (!listed.insert(config).second || lower_case(settings[fmt::format("enabled{}", number)]) == "false") continue;
    if (const std::optional<TraceSet> segment = open_segment(store, config, notes)) {
      joiner.add(*segment);
      any = true;
    }
  }
  if (!any) throw Error(store.name, "is a project with no enabled traces; save it again after the capture");
  const auto unlisted = std::ranges::count_if(store.list(listed.begin()->parent_path()), [&](const fs::path& path) {
    return path.extension() == ".cfg" && !listed.contains(path);
  });
  if (unlisted > 0) {
    notes.insert(
        fmt::format("Its folder has {} that the project does not list. As in ChipWhisperer, those are left out.",
                    counted(unlisted, "more segment")));
  }
  return {.format = "ChipWhisperer", .traces = joiner.finish(), .notes = {notes.begin(), notes.end()}};
}

std::vector<std::string> projects_in(const ZipArchive& archive) {
  std::vector<std::string> projects;
  for (const auto& [member, place] : archive.members()) {
    if (member.ends_with(".cwp")) projects.push_back(member);
  }
  return projects;
}

}  // namespace

bool holds_project(const ZipArchive& archive) { return !projects_in(archive).empty(); }

TraceFile open_project(const ZipArchive& archive) {
  const std::vector<std::string> projects = projects_in(archive);
  if (projects.size() > 1) throw Error(archive.file(), "holds several projects; unpack it, and name one .cwp file");
  const auto list = [&](const fs::path& folder) {
    std::set<fs::path> paths;
    for (const auto& [member, place] : archive.members()) {
      if (fs::path(member).parent_path() == folder && fs::path(member).lexically_normal().string() == member)
        paths.insert(member);
    }
    return paths;
  };
  return open_from(
      {archive.file(), list, [&](const fs::path& path) { return archive.read(path.string(), longest_settings); },
       [&](const fs::path& path) { return archive.array(path.string()); }},
      projects.front());
}

TraceFile open_project(const fs::path& project) {
  std::vector<fs::path> sources;
  const auto open = [&](const fs::path& path) { return std::make_shared<const InputFile>(sources.emplace_back(path)); };
  const auto list = [](const fs::path& folder) {
    std::set<fs::path> paths;
    std::error_code absent;
    for (const fs::path& path : fs::directory_iterator(folder.empty() ? "." : folder, absent))
      paths.insert(folder / path.filename());
    return paths;
  };
  const auto text = [&](const fs::path& path) {
    const auto file = open(path);
    return file->read(0, std::min(file->size(), longest_settings));
  };
  TraceFile opened =
      open_from({project.string(), list, text, [&](const fs::path& path) { return npy_source(open(path)); }}, project);
  opened.sources = std::move(sources);
  return opened;
}

}  // namespace sidelight
