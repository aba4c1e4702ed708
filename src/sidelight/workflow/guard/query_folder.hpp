#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "sidelight/testbed/timeline.hpp"

// The folder that `guard queries` writes. docs/formats.md describes it.
namespace sidelight::query_folder {

inline constexpr const char* manifest_name = "manifest.csv";
inline constexpr const char* inputs_name = "inputs.npy";
inline constexpr const char* victim_name = "victim.h5";

// The fields of a manifest by their names, each with a value for every query in the order in which they run.
using Manifest = std::map<std::string, std::vector<std::string>>;

// `path` is the folder, or a manifest by itself.
Manifest read_manifest(const std::filesystem::path& path);

testbed::Workload read_workload(const std::filesystem::path& folder);

}  // namespace sidelight::query_folder
