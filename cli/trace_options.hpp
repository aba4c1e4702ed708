#pragma once

#include "options.hpp"
#include "request.hpp"

// Options that say where traces are, how to change them, and what to look for in them.
namespace sidelight::cli {

inline constexpr const char* traces_help = "A file, a folder, or a pattern in quotes";

// From "2", "0,5", "2-15" or "all".
std::vector<std::size_t> parse_bytes(const std::string& text);

void add_reading(Options& options, ReadOptions& reading);
// With the options of add_reading().
void add_traces(Options& options, TraceInput& input);
void add_labels(Options& options, TraceInput& input, const std::string& help);
void add_transform(Options& options, Transforms& transforms);
// With --window.
void add_transforms(Options& options, Transforms& transforms);
void add_aim(Options& options, Aim& aim, const std::string& by_default);
void add_masks(Options& options, Aim& aim);
void add_aligning(Options& options, Request& request);

}  // namespace sidelight::cli
