#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>

#include "sidelight/numeric/number_type.hpp"

namespace sidelight {

struct TableShape {
  std::size_t rows = 0;
  std::size_t width = 0;
  NumberType type = NumberType::uint8;

  std::size_t row_bytes() const { return width * size_of(type); }
};

// Places first … first + count − 1 in a row.
struct Columns {
  std::size_t first = 0;
  std::size_t count = 0;

  std::size_t end() const { return first + count; }
};

// Rows of numbers in a file: its traces, or one field such as the plaintexts.
class Table {
 public:
  explicit Table(TableShape shape) : shape_(shape) {}
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;
  virtual ~Table() = default;

  const TableShape& shape() const { return shape_; }

  // Fills `into` with rows first … first + count − 1, in the stored type and the machine's byte order.
  virtual void read(std::size_t first, std::size_t count, std::span<std::byte> into) const = 0;

  // The same for some of their columns.
  virtual void read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const;

  // Whether some rows cost far more to read than their size suggests, as when they are compressed.
  virtual bool is_packed() const = 0;

 private:
  TableShape shape_;
};

// Rows that are already in memory, and must outlive the table.
class ViewTable final : public Table {
 public:
  explicit ViewTable(const Rows& rows) : Table({rows.count, rows.width, rows.type}), rows_(rows) {}

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override {
    std::copy_n(rows_.slice(first, count).data, count * rows_.row_bytes(), into.data());
  }
  void read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const override;
  bool is_packed() const override { return false; }

 private:
  Rows rows_;
};

using TablePointer = std::shared_ptr<const Table>;

}  // namespace sidelight
