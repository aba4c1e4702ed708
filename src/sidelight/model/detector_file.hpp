#pragma once

#include <filesystem>

#include "sidelight/guard/detector.hpp"
#include "sidelight/model/json.hpp"

namespace sidelight {

inline constexpr int detector_format_version = 1;

// Everything about a detector but its large arrays. Detector files and results both carry it.
Json manifest_of(const guard::Detector& detector);

// One HDF5 file, in which every part has a checksum. docs/formats.md gives the layout.
void save_detector(const guard::Detector& detector, const std::filesystem::path& path);

// Refuses a damaged file, and one in a later format.
guard::Detector load_detector(const std::filesystem::path& path);

}  // namespace sidelight
