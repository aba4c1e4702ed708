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

  // A hint that these rows are read next.
  virtual void fetch_ahead(std::size_t /*first*/, std::size_t /*count*/) const {}

  // Whether some rows cost far more to read than their size suggests, as when they are compressed.
  virtual bool is_packed() const = 0;

  // The first row, if all lie one after another in memory.
  virtual const std::byte* in_memory() const { return nullptr; }

 protected:
  // If it can read only whole rows, such a table counts as packed, or each band of columns would read all of it.
  bool has_long_rows() const { return shape_.row_bytes() > 32U << 10U; }

 private:
  TableShape shape_;
};

// Numbers that are already in memory, and must outlive the table.
class ViewTable final : public Table {
 public:
  // In bytes, from one row and one column to the next.
  struct Strides {
    std::ptrdiff_t row;
    std::ptrdiff_t column;
  };

  ViewTable(const std::byte* data, TableShape shape, Strides strides) : Table(shape), data_(data), strides_(strides) {}
  explicit ViewTable(const Rows& rows)
      : ViewTable(rows.data, {rows.count, rows.width, rows.type},
                  {static_cast<std::ptrdiff_t>(rows.row_bytes()), static_cast<std::ptrdiff_t>(size_of(rows.type))}) {}

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override {
    read_part(first, count, {0, shape().width}, into);
  }
  void read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const override;
  bool is_packed() const override { return false; }
  const std::byte* in_memory() const override;

 private:
  const std::byte* data_;
  Strides strides_;
};

using TablePointer = std::shared_ptr<const Table>;

}  // namespace sidelight
