#include "sidelight/traces/table.hpp"

#include <cstring>
#include <utility>
#include <vector>

namespace sidelight {

void Table::read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const {
  const std::size_t piece = std::max<std::size_t>((is_packed() ? 8U << 20U : 256U << 10U) / shape_.row_bytes(), 1);
  std::vector<std::byte> whole;
  for (std::size_t done = 0; done < count; done += piece) {
    const std::size_t rows = std::min(piece, count - done);
    whole.resize(rows * shape_.row_bytes());
    read(first + done, rows, whole);
    ViewTable({whole.data(), shape_.type, rows, shape_.width})
        .read_part(0, rows, columns, into.subspan(done * columns.count * size_of(shape_.type)));
  }
}

const std::byte* ViewTable::in_memory() const {
  const bool dense =
      std::cmp_equal(strides_.column, size_of(shape().type)) && std::cmp_equal(strides_.row, shape().row_bytes());
  return dense ? data_ : nullptr;
}

void ViewTable::read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const {
  const auto at = [&](std::ptrdiff_t row, std::ptrdiff_t column) {
    return data_ + row * strides_.row + column * strides_.column;
  };
  if (columns.count == shape().width && in_memory() != nullptr) {
    std::copy_n(at(first, 0), count * shape().row_bytes(), into.data());
    return;
  }
  visit_type(shape().type, [&]<typename T>(T) {
    // A few columns at a time, which in a transposed array stay in the cache from row to row.
    const bool adjacent = strides_.column == sizeof(T);
    const std::size_t piece = adjacent ? columns.count : 64;
    for (std::size_t start = 0; start < columns.count; start += piece) {
      const std::size_t width = std::min(piece, columns.count - start);
      for (std::size_t row = 0; row < count; ++row) {
        std::byte* to = &into[(row * columns.count + start) * sizeof(T)];
        if (adjacent) std::memcpy(to, at(first + row, columns.first), width * sizeof(T));
        for (std::size_t i = 0; !adjacent && i < width; ++i)
          std::memcpy(to + i * sizeof(T), at(first + row, columns.first + start + i), sizeof(T));
      }
    }
  });
}

}  // namespace sidelight
