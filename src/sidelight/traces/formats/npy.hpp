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

// From a code such as "i2".
std::optional<NumberType> numpy_type(std::string_view code);

// Parses the first bytes of an npy file.
NpyHeader parse_npy_header(const std::string& file, std::string_view start);

// What comes before the values of an array, in C order.
std::string npy_header(std::span<const std::size_t> dimensions, NumberType type);
std::string npy_header(std::span<const std::size_t> dimensions, std::string_view description);

// A field of text, from rows of bytes or of UTF-32 that are padded with zeros.
Field padded_text(TablePointer characters, std::string file);

// An npy file, which may lie in an archive.
struct NpySource {
  // What errors call it.
  std::string file;
  NpyHeader header;
  std::size_t file_size;
  RawTable::Opener open;

  // As a table with a standard name, checked against the size of its file.
  TablePointer table(std::string_view name) const;
  // As a field of numbers or of text. One of anything else gives a field with neither.
  Field field(std::string_view name) const;
};

NpySource npy_source(const std::shared_ptr<const InputFile>& file);

}  // namespace sidelight
