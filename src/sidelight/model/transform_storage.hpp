#pragma once

#include "sidelight/model/archive.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight {

// `group` ends in a slash.
Json entry_of(const Alignment& alignment);
void write_alignment(const Alignment& alignment, const std::string& group, ArchiveWriter& archive);
Alignment read_alignment(const Json& entry, const std::string& group, const ArchiveReader& archive);

Json entries_of(const Transforms& transforms);
void write_transforms(const Transforms& transforms, ArchiveWriter& archive);
// `samples` is the length that they must give.
Transforms read_transforms(const Json& entries, std::size_t samples, const ArchiveReader& archive);

}  // namespace sidelight
