#pragma once

#include "sidelight/traces/trace_file.hpp"

// Joining fields to their traces.
namespace sidelight {

// Turns traces that lie in columns into rows, if asked to or if the number of texts shows it. Texts are turned
// likewise, and those in hex become bytes.
void orient(TraceSet& traces, bool transpose);

// Those of the options replace those that were `found` beside the traces.
void add_side_files(TraceFile& file, std::map<std::string, std::filesystem::path> found, const ReadOptions& options);

// Rows of bytes in a file of any format: npy, MAT, HDF5, text or bare bytes. The table may be of any number type.
Field read_side_file(const std::filesystem::path& path, const std::string& name);

// All the bytes of such a file, however they are laid out. It may be an array in C.
std::vector<std::uint8_t> read_byte_list(const std::filesystem::path& path);

}  // namespace sidelight
