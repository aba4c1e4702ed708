#include "sidelight/traces/table.hpp"

#include <vector>

namespace sidelight {
namespace {

void copy_columns(const Rows& rows, Columns columns, std::byte* into) {
  const std::size_t size = size_of(rows.type);
  const std::size_t row_bytes = rows.row_bytes();
  for (std::size_t row = 0; row < rows.count; ++row)
    into = std::copy_n(rows.data + row * row_bytes + columns.first * size, columns.count * size, into);
}

}  // namespace

void Table::read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const {
  const std::size_t piece = std::max<std::size_t>((is_packed() ? 8U << 20U : 256U << 10U) / shape_.row_bytes(), 1);
  std::vector<std::byte> whole;
  for (std::size_t done = 0; done < count; done += piece) {
    const std::size_t rows = std::min(piece, count - done);
    whole.resize(rows * shape_.row_bytes());
    read(first + done, rows, whole);
    copy_columns({whole.data(), shape_.type, rows, shape_.width}, columns,
                 &into[done * columns.count * size_of(shape_.type)]);
  }
}

void ViewTable::read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const {
  copy_columns(rows_.slice(first, count), columns, into.data());
}

}  // namespace sidelight
