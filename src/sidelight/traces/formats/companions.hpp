#pragma once

#include "sidelight/traces/trace_file.hpp"

// What TRS and npy have no place of their own for is kept as a little JSON: in a TRS file's description, and in
// NAME.about.json beside NAME.npy.
namespace sidelight {

std::string description_of(const TraceFile& file, std::span<const std::string> companions = {});
// Passes over any other text. Returns the companions.
std::vector<std::string> take_description(std::string_view text, TraceFile& file);

// NAME.FIELD.npy
std::filesystem::path companion_path(const std::filesystem::path& traces, const std::string& field);
std::filesystem::path description_path(const std::filesystem::path& traces);

void add_companions(TraceFile& file, const std::filesystem::path& traces);

}  // namespace sidelight
