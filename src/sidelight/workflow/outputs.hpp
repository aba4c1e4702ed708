#pragma once

#include <filesystem>
#include <span>

namespace sidelight {

// Throws unless `output` can be written without destroying an input or measured traces. Call it before the work, so
// that a mistyped path costs no time.
void check_output(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs = {});

void make_folder(const std::filesystem::path& folder);

// Where a report goes. If `out` is empty or a folder, that is a name after the trace file which no file has yet.
std::filesystem::path report_path(const std::filesystem::path& out, const std::filesystem::path& trace_file,
                                  std::string_view kind = "report", std::string_view extension = "html");

}  // namespace sidelight
