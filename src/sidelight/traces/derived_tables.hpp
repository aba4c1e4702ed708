#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "sidelight/core/scratch_file.hpp"
#include "sidelight/traces/table.hpp"

// Tables that are made from others.
namespace sidelight {

using RowReader = std::function<void(std::size_t first, std::size_t count, std::span<std::byte> into)>;
using PartReader =
    std::function<void(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into)>;

// Its rows are worked out whenever they are read, by any thread.
TablePointer computed_table(TableShape shape, bool packed, RowReader read);
TablePointer computed_table(TableShape shape, bool packed, PartReader read);

std::vector<std::byte> read_rows(const Table& table, std::size_t first, std::size_t count);
// A copy of them in memory.
TablePointer table_of(const Rows& rows);

TablePointer rows_from(const TablePointer& table, std::size_t first, std::size_t count);
TablePointer converted(const TablePointer& table, NumberType type);
// Cut short, or padded with each row's last value.
TablePointer resized(const TablePointer& table, std::size_t width);
// `name` is what errors call it.
TablePointer transposed(const TablePointer& table, const std::string& name);

// Gathers rows in memory while they are few, and in a temporary file after that.
class Spool {
 public:
  explicit Spool(std::string name) : name_(std::move(name)) {}

  void append(std::span<const std::byte> bytes);
  void append(const Table& table);
  TablePointer finish(TableShape shape);

 private:
  std::string name_;
  std::vector<std::byte> bytes_;
  std::optional<ScratchFile> file_;
};

// Sets tables of one width one below another. Small ones are copied, and so are all after the first hundred, so that
// their files can close.
class TableJoiner {
 public:
  explicit TableJoiner(std::string name) : name_(std::move(name)) {}

  void add(const TablePointer& table);
  // In float64, unless all have one type.
  TablePointer finish();

 private:
  void close_spool();

  std::string name_;
  std::vector<TablePointer> parts_;
  std::optional<Spool> spool_;
  TableShape spooled_;
};

}  // namespace sidelight
