#pragma once

#include <memory>

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

namespace trs {

enum Tag : std::uint8_t {
  trace_count = 0x41,
  sample_count = 0x42,
  sample_coding = 0x43,
  data_length = 0x44,
  title_length = 0x45,
  description = 0x47,
  format_version = 0x4F,
  end_of_header = 0x5F,
  input_offset = 0x6B,
  output_offset = 0x6C,
  key_offset = 0x6D,
  input_length = 0x6E,
  output_length = 0x6F,
  key_length = 0x70,
  parameter_definitions = 0x77,
};

inline constexpr std::size_t float_coding = 0x10;
inline constexpr std::size_t text_coding = 0x20;

}  // namespace trs

// TRS has no signature, but writers start with one of its required tags or its version.
bool looks_like_trs(const InputFile& file);

// Riscure's trace set, versions 1 and 2: tagged header entries, then a title, data and samples for each trace.
TraceFile open_trs(const std::shared_ptr<const InputFile>& file);

}  // namespace sidelight
