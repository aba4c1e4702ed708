#pragma once

#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

// Version 4 has no signature.
inline constexpr std::string_view mat_signature = "MATLAB";

// Traces may be rows or, as in AES_RD, columns: the shape of the texts tells which.
TraceFile open_mat(const std::filesystem::path& path, const ReadOptions& options);

}  // namespace sidelight
