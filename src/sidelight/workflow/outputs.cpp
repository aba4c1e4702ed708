#include "sidelight/workflow/outputs.hpp"

#include <fmt/format.h>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/core/error.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

bool holds_measurements(const fs::path& path) {
  try {
    return open_traces(path).simulation.empty();
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

void check_output(const fs::path& output, std::span<const fs::path> inputs) {
  for (const fs::path& input : inputs) {
    std::error_code missing;
    const bool same = fs::equivalent(output, input, missing) || output.lexically_normal() == input.lexically_normal();
    if (same) throw Error(output.string(), "is also an input or another output; choose another name");
  }
  if (holds_measurements(output)) {
    throw Error(
        output.string(),
        "holds data that may have been measured, and will not be overwritten; choose another name, or remove it first");
  }
  const AtomicFile trial(output);
}

fs::path report_path(const fs::path& out, const fs::path& trace_file) {
  if (out.has_filename() && !fs::is_directory(out)) return out;
  const std::string stem = trace_file.stem().string();
  fs::path path = out / (stem + ".report.html");
  for (int number = 2; fs::exists(path); ++number) path = out / fmt::format("{}-{}.report.html", stem, number);
  return path;
}

}  // namespace sidelight
