#pragma once

#include <map>
#include <string>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/traces/sampling.hpp"
#include "sidelight/traces/table.hpp"

namespace sidelight {

inline constexpr const char* trace_set_kind = "trace set";
inline constexpr int trace_set_format_version = 1;
inline constexpr const char* simulation_attribute = "simulated";

inline constexpr const char* history_attribute = "transforms";

struct EtsContents {
  TableShape traces;
  std::map<std::string, TableShape> fields{};
  // How the traces were simulated; empty for measured ones.
  std::string simulation{};
  // Fields of text, by their length in bytes. Each row is written as so many bytes, with zeros after the text.
  std::map<std::string, std::size_t> text_fields{};
  Sampling sampling{};
  std::string history{};

  // Every table, with the traces as "traces".
  std::map<std::string, TableShape> tables() const;
};

// Where the rows of an ETS file lie. HDF5 writes only the structure, and the rows then go straight to their places.
// That needs no lock, and a disk that fills gives its own plain error, where HDF5 would be left with a file that it
// cannot close.
class EtsLayout {
 public:
  // Writes the structure, unless the file already has it. The file must outlive this.
  EtsLayout(AtomicFile& file, const EtsContents& contents, bool has_structure = false);

  // Any thread may call it.
  void write(const std::string& table, std::size_t first_row, const Rows& rows) const;

 private:
  AtomicFile& file_;
  std::map<std::string, TableShape> shapes_;
  std::map<std::string, std::size_t> offsets_;
};

}  // namespace sidelight
