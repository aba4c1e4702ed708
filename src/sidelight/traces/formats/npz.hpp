#pragma once

#include "sidelight/traces/formats/zip_archive.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

TraceFile open_npz(const ZipArchive& archive, const ReadOptions& options);

}  // namespace sidelight
