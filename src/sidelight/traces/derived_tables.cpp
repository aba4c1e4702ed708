#include "sidelight/traces/derived_tables.hpp"

#include <cstring>

#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/formats/raw_table.hpp"

namespace sidelight {
namespace {

constexpr std::size_t small_bytes = std::size_t{16} << 20U;
constexpr std::size_t most_parts = 100;

class ComputedTable final : public Table {
 public:
  ComputedTable(TableShape shape, bool packed, RowReader rows, PartReader part)
      : Table(shape), packed_(packed), rows_(std::move(rows)), part_(std::move(part)) {}

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override {
    rows_ ? rows_(first, count, into) : part_(first, count, {0, shape().width}, into);
  }
  void read_part(std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) const override {
    part_ ? part_(first, count, columns, into) : Table::read_part(first, count, columns, into);
  }
  bool is_packed() const override { return packed_ || (!part_ && has_long_rows()); }

 private:
  bool packed_;
  RowReader rows_;
  PartReader part_;
};

TablePointer table_in(std::vector<std::byte> bytes, TableShape shape) {
  return computed_table(
      shape, false,
      [bytes = std::move(bytes), shape](std::size_t first, std::size_t count, Columns columns,
                                        std::span<std::byte> into) {
        ViewTable({bytes.data(), shape.type, shape.rows, shape.width}).read_part(first, count, columns, into);
      });
}

void each_piece(const Table& table, const std::function<void(std::span<const std::byte>)>& take) {
  const std::size_t piece = std::max<std::size_t>(small_bytes / table.shape().row_bytes(), 1);
  for (std::size_t first = 0; first < table.shape().rows; first += piece)
    take(read_rows(table, first, std::min(piece, table.shape().rows - first)));
}

}  // namespace

TablePointer computed_table(TableShape shape, bool packed, RowReader read) {
  return std::make_shared<ComputedTable>(shape, packed, std::move(read), nullptr);
}

TablePointer computed_table(TableShape shape, bool packed, PartReader read) {
  return std::make_shared<ComputedTable>(shape, packed, nullptr, std::move(read));
}

std::vector<std::byte> read_rows(const Table& table, std::size_t first, std::size_t count) {
  std::vector<std::byte> bytes(count * table.shape().row_bytes());
  table.read(first, count, bytes);
  return bytes;
}

TablePointer table_of(const Rows& rows) {
  return table_in({rows.data, rows.data + rows.count * rows.row_bytes()}, {rows.count, rows.width, rows.type});
}

TablePointer rows_from(const TablePointer& table, std::size_t first, std::size_t count) {
  return computed_table({count, table->shape().width, table->shape().type}, table->is_packed(),
                        [=](std::size_t at, std::size_t rows, Columns columns, std::span<std::byte> into) {
                          table->read_part(first + at, rows, columns, into);
                        });
}

TablePointer converted(const TablePointer& table, NumberType type) {
  const TableShape& from = table->shape();
  if (type == from.type) return table;
  return computed_table({from.rows, from.width, type}, table->is_packed(),
                        [=](std::size_t first, std::size_t count, Columns columns, std::span<std::byte> into) {
                          const std::size_t piece = std::max<std::size_t>((256U << 10U) / columns.count, 1);
                          std::vector<std::byte> stored;
                          for (std::size_t done = 0; done < count; done += piece) {
                            const std::size_t rows = std::min(piece, count - done);
                            stored.resize(rows * columns.count * size_of(from.type));
                            table->read_part(first + done, rows, columns, stored);
                            from_doubles(as_doubles({stored.data(), from.type, rows, columns.count}), type,
                                         &into[done * columns.count * size_of(type)]);
                          }
                        });
}

TablePointer resized(const TablePointer& table, std::size_t width) {
  const TableShape& from = table->shape();
  if (width == from.width) return table;
  const std::size_t size = size_of(from.type);
  const std::size_t kept = std::min(width, from.width) * size;
  return computed_table({from.rows, width, from.type}, table->is_packed(),
                        [=](std::size_t first, std::size_t count, std::span<std::byte> into) {
                          table->read_part(first, count, {0, kept / size}, into.first(count * kept));
                          for (std::size_t row = count; width > from.width && row-- > 0;) {
                            std::byte* own = &into[row * width * size];
                            std::memmove(own, &into[row * kept], kept);
                            for (std::size_t at = kept; at < width * size; ++at) own[at] = own[at - size];
                          }
                        });
}

TablePointer transposed(const TablePointer& table, const std::string& name) {
  const TableShape& from = table->shape();
  const auto copy = [=] {
    ScratchFile file(name, from.rows * from.row_bytes());
    each_piece(*table, [&](std::span<const std::byte> bytes) { file.append(bytes); });
    return file.finish();
  };
  const TableShape shape{from.width, from.rows, from.type};
  return std::make_shared<RawTable>(
      copy, shape, RawLayout{0, shape.row_bytes(), std::endian::native, shape.rows > 1 && shape.width > 1});
}

void Spool::append(std::span<const std::byte> bytes) {
  if (!file_ && bytes_.size() + bytes.size() > small_bytes) {
    file_.emplace(name_, 0).append(bytes_);
    bytes_ = {};
  }
  if (file_) return file_->append(bytes);
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void Spool::append(const Table& table) {
  each_piece(table, [&](std::span<const std::byte> bytes) { append(bytes); });
}

TablePointer Spool::finish(TableShape shape) {
  if (!file_) return table_in(std::move(bytes_), shape);
  return std::make_shared<RawTable>(file_->finish(), shape, RawLayout{0, shape.row_bytes(), std::endian::native});
}

void TableJoiner::add(const TablePointer& table) {
  const TableShape& shape = table->shape();
  const bool many = parts_.size() >= most_parts;
  if (!many && shape.rows * shape.row_bytes() > small_bytes) {
    close_spool();
    parts_.push_back(table);
    return;
  }
  const NumberType type = many && spool_ && shape.type != spooled_.type ? NumberType::float64 : shape.type;
  if (type != spooled_.type) close_spool();
  if (!spool_) {
    spool_.emplace(name_);
    spooled_ = {0, shape.width, type};
  }
  spool_->append(*converted(table, type));
  spooled_.rows += shape.rows;
}

void TableJoiner::close_spool() {
  if (spool_) parts_.push_back(spool_->finish(spooled_));
  spool_.reset();
}

TablePointer TableJoiner::finish() {
  close_spool();
  if (parts_.size() == 1) return parts_.front();
  TableShape shape = parts_.front()->shape();
  std::vector<std::size_t> ends;
  for (const TablePointer& part : parts_) {
    if (part->shape().type != shape.type) shape.type = NumberType::float64;
    ends.push_back((ends.empty() ? 0 : ends.back()) + part->shape().rows);
  }
  shape.rows = ends.back();
  for (TablePointer& part : parts_) part = converted(part, shape.type);
  return computed_table(shape, std::ranges::any_of(parts_, &Table::is_packed),
                        [parts = parts_, ends, size = size_of(shape.type)](std::size_t first, std::size_t count,
                                                                           Columns columns, std::span<std::byte> into) {
                          for (std::size_t i = std::ranges::upper_bound(ends, first) - ends.begin(); count > 0; ++i) {
                            const std::size_t rows = std::min(count, ends[i] - first);
                            parts[i]->read_part(first - (ends[i] - parts[i]->shape().rows), rows, columns,
                                                into.first(rows * columns.count * size));
                            into = into.subspan(rows * columns.count * size);
                            first += rows;
                            count -= rows;
                          }
                        });
}

}  // namespace sidelight
