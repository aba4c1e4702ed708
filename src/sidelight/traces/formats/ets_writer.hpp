#pragma once

#include "sidelight/traces/formats/ets_layout.hpp"

namespace sidelight {

// Streams a trace set to a file in the ETS layout. The file appears only when commit() finds every row written.
class EtsWriter {
 public:
  EtsWriter(const std::filesystem::path& path, const EtsContents& contents);

  // Adds rows to "traces" or to a field.
  void append(const std::string& name, const Rows& rows);
  void commit();

 private:
  AtomicFile output_;
  EtsLayout layout_;
  std::map<std::string, TableShape> shapes_;
  std::map<std::string, std::size_t> rows_written_;
};

}  // namespace sidelight
