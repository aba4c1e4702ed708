#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "sidelight/traces/table.hpp"

namespace sidelight {

inline constexpr const char* trace_set_kind = "trace set";
inline constexpr int trace_set_format_version = 1;
inline constexpr const char* simulation_attribute = "simulated";

struct EtsContents {
  TableShape traces;
  std::map<std::string, TableShape> fields{};
  // How the traces were simulated; empty for measured ones.
  std::string simulation{};
};

// Streams a trace set to a file in the ETS layout. The file appears only when commit() finds every row written.
class EtsWriter {
 public:
  EtsWriter(const std::filesystem::path& path, const EtsContents& contents);
  EtsWriter(const EtsWriter&) = delete;
  EtsWriter& operator=(const EtsWriter&) = delete;
  ~EtsWriter();

  // Adds rows to "traces" or to a field.
  void append(const std::string& name, const Rows& rows);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sidelight
