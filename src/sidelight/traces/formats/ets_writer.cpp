#include "sidelight/traces/formats/ets_writer.hpp"

#include <fmt/format.h>

namespace sidelight {

EtsWriter::EtsWriter(const std::filesystem::path& path, const EtsContents& contents)
    : output_(path), layout_(output_, contents), shapes_(contents.tables()) {}

void EtsWriter::append(const std::string& name, const Rows& rows) {
  layout_.write(name, rows_written_[name], rows);
  rows_written_[name] += rows.count;
}

void EtsWriter::commit() {
  for (const auto& [name, shape] : shapes_) {
    if (rows_written_[name] == shape.rows) continue;
    throw Error(output_.destination().string(),
                fmt::format("'{}' has {} of its {} rows; write them all first", name, rows_written_[name], shape.rows));
  }
  output_.commit();
}

}  // namespace sidelight
