#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sidelight/traces/formats/raw_table.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

inline constexpr std::string_view npy_signature = "\x93NUMPY";
// NumPy itself refuses a header of more than 10,000 bytes.
inline constexpr std::size_t max_npy_header = 16'384;

struct NpyHeader {
  // Absent for pickled objects, records, text and other things that are not plain numbers.
  std::optional<NumberType> type;
  std::vector<std::size_t> dimensions;
  RawLayout layout;
  // For text: the characters in each value, and the bytes in each character.
  std::size_t text_length = 0;
  std::size_t character_bytes = 1;
};

// Parses the first bytes of an npy file.
NpyHeader parse_npy_header(const std::string& file, std::string_view start);

// What comes before the values of an array of bytes, in C order.
std::string npy_header_for_bytes(std::span<const std::size_t> dimensions);

// The array as a table with a standard name, checked against the size of its file.
std::shared_ptr<const Table> npy_table(const std::string& file, std::string_view name, NpyHeader header,
                                       std::size_t file_size, RawTable::Opener open);

// The array as a field of numbers or of text. One of anything else gives a field with neither.
Field npy_field(const std::string& file, std::string_view name, const NpyHeader& header, std::size_t file_size,
                const RawTable::Opener& open);

std::shared_ptr<const Table> open_npy(const std::shared_ptr<const InputFile>& file, std::string_view name = "traces");

}  // namespace sidelight
