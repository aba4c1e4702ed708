#pragma once

#include "sidelight/testbed/gallery.hpp"
#include "sidelight/testbed/victim.hpp"

namespace sidelight::testbed {

void save_victim(const Victim& victim, const Gallery& gallery, const std::filesystem::path& path);

// Throws unless the gallery has the images that it was trained on, from which its triggers come.
Victim load_victim(const std::filesystem::path& path, const Gallery& gallery);

// Only what the accelerator runs.
IntegerNetwork load_deployed(const std::filesystem::path& path);

}  // namespace sidelight::testbed
