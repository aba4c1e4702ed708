#include "sidelight/workflow/outputs.hpp"

#include <fmt/format.h>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/error.hpp"
#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/traces/formats/reading_stream.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

// A capture that is damaged, or in a layout that cannot be read, is as hard to replace as any other.
bool may_hold_measurements(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing) || fs::is_empty(path)) return false;
  if (const auto capture = capture_header_of(path)) return capture->simulated != 1;
  const std::string extension = lower_case(path.extension().string());
  // Every table that Sidelight writes has this column.
  if (std::ranges::count(std::array{".csv", ".tsv", ".txt", ".cwp"}, extension) > 0) {
    const InputFile file(path);
    const std::string start = file.read(0, std::min<std::size_t>(file.size(), 4096));
    return start.substr(0, start.find('\n')).find("simulated") == std::string::npos;
  }
  const bool named_so = std::ranges::count(std::array{".trs", ".trc", ".mat", ".bin", ".raw", ".dat"}, extension) > 0;
  return (named_so || looks_like_traces(path)) && !is_made_by_sidelight(path);
}

bool same_file(const fs::path& first, const fs::path& second) {
  std::error_code missing;
  return !second.empty() && (fs::equivalent(first, second, missing) ||
                             fs::absolute(first).lexically_normal() == fs::absolute(second).lexically_normal());
}

}  // namespace

void check_output(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    if (same_file(output, input)) {
      throw Error(output.string(), "is also an input or another output; choose another name");
    }
  }
  if (may_hold_measurements(output)) {
    throw Error(
        output.string(),
        "holds data that may have been measured, and will not be overwritten; choose another name, or remove it first");
  }
  const AtomicFile trial(output);
}

void make_folder(const fs::path& folder) {
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw Error(folder.string(), "cannot be made a folder (" + failure.message() + "); choose another name");
}

fs::path report_path(const fs::path& out, const fs::path& trace_file, std::string_view kind,
                     std::string_view extension) {
  if (out.has_filename() && !fs::is_directory(out)) return out;
  if (!out.empty()) make_folder(out);
  // A folder may end in a slash, and a pattern is named after its folder.
  fs::path named = fs::absolute(trace_file).lexically_normal();
  while (named.has_relative_path() &&
         (!named.has_filename() || (named.filename().string().find_first_of("*?") != std::string::npos)))
    named = named.parent_path();
  const std::string stem = named.stem().string();
  fs::path path = out / fmt::format("{}.{}.{}", stem, kind, extension);
  for (int number = 2; fs::exists(path); ++number)
    path = out / fmt::format("{}-{}.{}.{}", stem, number, kind, extension);
  return path;
}

}  // namespace sidelight
