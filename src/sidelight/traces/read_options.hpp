#pragma once

#include <bit>
#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// The samples of a file that has no header to say.
struct RawType {
  NumberType type = NumberType::int8;
  std::endian byte_order = std::endian::little;
};

// From "int16", "int16be", or NumPy's ">i2".
RawType parse_raw_type(std::string_view text);

// An array in memory. One of traces may have fields, and say how it was simulated.
struct HeldArray {
  Field values;
  std::map<std::string, Field> fields{};
  std::string simulation{};
  // What description_of() said of the file that they came from.
  std::string description{};
};

// What a file cannot say of itself.
struct ReadOptions {
  // Fields in files of their own, by their standard names. They replace those among the traces.
  std::map<std::string, std::filesystem::path> side_files{};
  // The array, or the column of a text file, that holds the traces.
  std::string array{};
  std::optional<RawType> raw{};
  // The bytes before a raw file's first sample.
  std::size_t skip = 0;
  // The length of a raw file's traces. Those of other files are cropped or padded to it.
  std::optional<std::size_t> samples{};
  bool transpose = false;
  // The device decrypts, so what the file has as its input, or plaintext, is the ciphertext.
  bool decrypt = false;
  // Takes the largest array where it is unclear which holds the traces. That is for a first look only.
  bool guess = false;
  // Each stands for the file of that name.
  std::map<std::filesystem::path, HeldArray> held{};

  const Field* find_held(const std::filesystem::path& name) const {
    const auto found = held.find(name);
    return found == held.end() ? nullptr : &found->second.values;
  }
};

}  // namespace sidelight
