#pragma once

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/model/json.hpp"
#include "sidelight/testbed/gallery.hpp"
#include "sidelight/testbed/victim.hpp"

namespace sidelight::testbed {

void write_victim(const Victim& victim, const Gallery& gallery, AtomicFile& output);
void save_victim(const Victim& victim, const Gallery& gallery, const std::filesystem::path& path);

// Throws unless the gallery has the images that it was trained on, from which its triggers come.
Victim load_victim(const std::filesystem::path& path, const Gallery& gallery);

// That, or a network in Keras's HDF5 or in ONNX. A folder stands for its victim.h5.
Victim open_victim(const std::filesystem::path& path, const Gallery& gallery, double min_accuracy, std::uint64_t seed);

// What a victim's file says of itself.
Json victim_manifest(const std::filesystem::path& path);
// Only the network in floating point.
Classifier load_trained(const std::filesystem::path& path);
// Only what the accelerator runs.
IntegerNetwork load_deployed(const std::filesystem::path& path);

}  // namespace sidelight::testbed
