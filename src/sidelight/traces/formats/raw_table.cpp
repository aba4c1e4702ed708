#include "sidelight/traces/formats/raw_table.hpp"

#include <algorithm>
#include <cstring>
#include <ranges>
#include <utility>
#include <vector>

namespace sidelight {

RawTable::RawTable(Opener open, TableShape shape, RawLayout layout)
    : Table(shape), open_(std::move(open)), layout_(layout) {}

RawTable::RawTable(std::shared_ptr<const InputFile> file, TableShape shape, RawLayout layout)
    : Table(shape), layout_(layout), file_(std::move(file)) {}

void RawTable::read(std::size_t first, std::size_t count, std::span<std::byte> into) const {
  if (layout_.column_order) {
    read_columns(first, count, into);
  } else if (layout_.stride == shape().row_bytes()) {
    file()->read(layout_.offset + first * layout_.stride, into);
  } else {
    read_strided(first, count, into);
  }
  if (layout_.byte_order == std::endian::native) return;
  visit_type(shape().type, [&]<typename T>(T) {
    for (std::size_t i = 0; i < into.size(); i += sizeof(T)) std::ranges::reverse(into.subspan(i, sizeof(T)));
  });
}

void RawTable::read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const {
  RawLayout narrowed = layout_;
  narrowed.offset += columns.first * size_of(shape().type) * (layout_.column_order ? shape().rows : 1);
  RawTable(file(), {shape().rows, columns.count, shape().type}, narrowed).read(first, count, into);
}

void RawTable::fetch_ahead(std::size_t first, std::size_t count) const {
  if (!layout_.column_order) file()->fetch_ahead(layout_.offset + first * layout_.stride, count * layout_.stride);
}

const std::shared_ptr<const InputFile>& RawTable::file() const {
  const std::scoped_lock lock(opening_);
  if (!file_) file_ = open_();
  return file_;
}

void RawTable::read_strided(std::size_t first, std::size_t count, std::span<std::byte> into) const {
  const std::size_t row_bytes = shape().row_bytes();
  // Reading through a gap of less than a page is cheaper than another call.
  const bool small_gaps = layout_.stride - row_bytes < 4096;
  const std::size_t rows_at_once = small_gaps ? std::max<std::size_t>((256U << 10U) / layout_.stride, 1) : 1;
  std::vector<std::byte> records;
  for (std::size_t done = 0; done < count; done += rows_at_once) {
    const std::size_t rows = std::min(rows_at_once, count - done);
    records.resize((rows - 1) * layout_.stride + row_bytes);
    file()->read(layout_.offset + (first + done) * layout_.stride, records);
    for (std::size_t row = 0; row < rows; ++row) {
      std::memcpy(&into[(done + row) * row_bytes], &records[row * layout_.stride], row_bytes);
    }
  }
}

void RawTable::read_columns(std::size_t first, std::size_t count, std::span<std::byte> into) const {
  visit_type(shape().type, [&]<typename T>(T) {
    // Enough columns at once to fill a cache line of each row.
    constexpr std::size_t band = 64 / sizeof(T);
    std::vector<T> columns(band * count);
    for (std::size_t start = 0; start < shape().width; start += band) {
      const std::size_t width = std::min(band, shape().width - start);
      for (std::size_t i = 0; i < width; ++i) {
        file()->read(layout_.offset + ((start + i) * shape().rows + first) * sizeof(T),
                     std::as_writable_bytes(std::span(columns).subspan(i * count, count)));
      }
      for (std::size_t row = 0; row < count; ++row) {
        for (std::size_t i = 0; i < width; ++i) {
          std::memcpy(&into[(row * shape().width + start + i) * sizeof(T)], &columns[i * count + row], sizeof(T));
        }
      }
    }
  });
}

std::size_t little_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (const char byte : std::views::reverse(bytes)) value = (value << 8U) | static_cast<unsigned char>(byte);
  return value;
}

}  // namespace sidelight
