#pragma once

#include "sidelight/guard/detector.hpp"
#include "sidelight/model/archive.hpp"

// A detector's judges in its file: an entry in the manifest, and arrays under a group.
namespace sidelight {

Json entry_of(const guard::Judge& judge, const guard::Classes& classes);
void write_judge(const guard::Judge& judge, const std::string& group, ArchiveWriter& archive);

// Refuses one that does not fit the detector's classes and trace length.
guard::Judge read_judge(const Json& entry, const std::string& group, const ArchiveReader& archive,
                        const guard::Detector& detector);

}  // namespace sidelight
