#pragma once

#include <filesystem>

#include "sidelight/model/model.hpp"

namespace sidelight {

inline constexpr int model_format_version = 1;

// One HDF5 file, in which every part has a checksum. docs/formats.md gives the layout.
void save_model(const Model& model, const std::filesystem::path& path);

// Refuses a damaged file, and one in a later format.
Model load_model(const std::filesystem::path& path);

}  // namespace sidelight
