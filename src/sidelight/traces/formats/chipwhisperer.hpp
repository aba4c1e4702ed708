#pragma once

#include "sidelight/traces/formats/zip_archive.hpp"
#include "sidelight/traces/trace_file.hpp"

// A ChipWhisperer project: a .cwp file lists segments, and each has a .cfg file and some npy arrays.
namespace sidelight {

bool holds_project(const ZipArchive& archive);

TraceFile open_project(const ZipArchive& archive);
TraceFile open_project(const std::filesystem::path& project);

}  // namespace sidelight
