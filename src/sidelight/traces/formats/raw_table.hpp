#pragma once

#include <bit>
#include <functional>
#include <memory>
#include <mutex>

#include "sidelight/core/input_file.hpp"
#include "sidelight/traces/table.hpp"

namespace sidelight {

struct RawLayout {
  std::size_t offset = 0;
  // Bytes from one row to the next. Ignored in column order.
  std::size_t stride = 0;
  std::endian byte_order = std::endian::little;
  // Fortran's order: the first number of every row, then the second, and so on.
  bool column_order = false;
};

// A table that lies uncompressed at a known place in a file.
class RawTable final : public Table {
 public:
  using Opener = std::function<std::shared_ptr<const InputFile>()>;

  // `open` is called at the first read, so that an archive's member is unpacked only if it is used.
  RawTable(Opener open, TableShape shape, RawLayout layout);
  RawTable(std::shared_ptr<const InputFile> file, TableShape shape, RawLayout layout);

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override;
  void read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const override;
  void fetch_ahead(std::size_t first, std::size_t count) const override;
  bool is_packed() const override { return layout_.column_order; }

 private:
  const std::shared_ptr<const InputFile>& file() const;
  void read_strided(std::size_t first, std::size_t count, std::span<std::byte> into) const;
  void read_columns(std::size_t first, std::size_t count, std::span<std::byte> into) const;

  Opener open_;
  RawLayout layout_;
  mutable std::mutex opening_;
  mutable std::shared_ptr<const InputFile> file_;
};

// The unsigned number that up to eight little-endian bytes spell.
std::size_t little_endian(std::string_view bytes);

}  // namespace sidelight
