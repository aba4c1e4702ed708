#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sidelight/traces/table.hpp"

namespace sidelight {

// Far above real use; a header that claims more is refused before anything is allocated.
inline constexpr std::size_t max_traces = 1'000'000'000;
inline constexpr std::size_t max_samples = 100'000'000;

// Values that go with each trace.
struct Field {
  // One row for each trace. A key may have one row for all of them.
  std::shared_ptr<const Table> table;
  // Where it came from, for messages.
  std::string file;
  // A lone block of unnamed data, which may be the plaintext or the ciphertext.
  bool either_text = false;
  // Reads a field of text, which has no table: one value for each trace.
  std::function<std::vector<std::string>()> read_text{};
};

Field text_field(std::string file, std::vector<std::string> values);

// A field read into memory as bytes. It holds one row where that serves every trace.
struct ByteRows {
  std::size_t width = 0;
  std::vector<std::uint8_t> bytes;

  std::size_t count() const { return width == 0 ? 0 : bytes.size() / width; }
  bool empty() const { return bytes.empty(); }
  std::span<const std::uint8_t> row(std::size_t index) const {
    return std::span(bytes).subspan(bytes.size() == width ? 0 : index * width, width);
  }
  bool varies(std::size_t column) const;
  bool varies() const;
  ByteRows slice(std::size_t first, std::size_t rows) const;
};

// "plaintext" for "PT", "textins" and the like; so too "ciphertext", "key" and "traces". Other names stay as they are.
std::string standard_name(std::string_view name);

// Whether a standard name is that of the plaintext, the ciphertext or the key.
bool is_cipher_field(std::string_view name);

// Traces of one length, with their fields. A copy is cheap and shares the open file.
class TraceSet {
 public:
  TraceSet(std::string file, std::shared_ptr<const Table> traces);

  const std::string& file() const { return file_; }
  std::size_t size() const { return size_; }
  std::size_t samples() const { return columns_.count; }
  NumberType type() const { return traces_->shape().type; }
  std::size_t trace_bytes() const { return samples() * size_of(type()); }
  bool is_packed() const { return traces_->is_packed(); }
  // All of the file's traces, as it stores them.
  const TablePointer& table() const { return traces_; }
  // A trace's place in the file's table.
  std::size_t position(std::size_t index) const { return selection_ ? (*selection_)[first_ + index] : first_ + index; }

  TraceSet slice(std::size_t first, std::size_t count) const;
  // `indexes` must increase.
  TraceSet select(std::span<const std::uint32_t> indexes) const;

  TraceSet window(Columns samples) const;
  // Every trace of the table again, in the same window.
  TraceSet whole() const;
  // The same rows and fields, with the samples of another table.
  TraceSet with_samples(TablePointer traces) const;

  // Reads traces into `buffer`, and refuses NaN. An infinite sample was over range, and becomes the highest or lowest
  // finite one in the table.
  Rows read(std::size_t first, std::size_t count, std::span<std::byte> buffer) const;
  // The same, as they are stored.
  Rows read_unchecked(std::size_t first, std::size_t count, std::span<std::byte> buffer) const;
  // Sets the disk to fetch as many traces again, from the end of these, for a job that goes through slices in turn.
  void fetch_next() const;
  // Traces where they lie, if they are in memory, side by side and finite.
  std::optional<Rows> in_place(std::size_t first, std::size_t count) const;
  // Those, or else what read() puts in `buffer`.
  Rows view(std::size_t first, std::size_t count, std::span<std::byte> buffer) const {
    const std::optional<Rows> rows = in_place(first, count);
    return rows ? *rows : read(first, count, buffer);
  }
  // Says how many in the table are infinite, if read() has met any.
  void note_over_range(std::vector<std::string>& notes) const;

  // Keeps a field under its standard name if it has a row for each trace. Any other table (a time axis, say) is passed
  // over. A null one stands for values that are not numbers.
  void add_field(std::string_view name, Field field);
  // Throws if a plaintext, ciphertext or key was passed over for its number of rows, and nothing took its place.
  void check_fields() const;
  void remove_field(const std::string& name);
  bool has_as_text(const std::string& name) const { return text_fields_.contains(name); }
  // Those that hold numbers, and the others.
  const std::map<std::string, Field>& fields() const { return fields_; }
  const std::map<std::string, Field>& text_fields() const { return text_fields_; }
  // Those that were passed over for their number of rows.
  const std::map<std::string, Field>& misfits() const { return misfits_; }

  // Empty if there is no such field. Refuses values that are not whole numbers from 0 to 255.
  ByteRows read_bytes(const std::string& name) const;

 private:
  class FiniteRange;

  void read_rows(const Table& table, std::size_t first, std::size_t count, Columns columns,
                 std::span<std::byte> into) const;

  std::string file_;
  std::shared_ptr<const Table> traces_;
  Columns columns_;
  std::shared_ptr<FiniteRange> range_;
  std::map<std::string, Field> fields_;
  std::map<std::string, Field> misfits_;
  std::map<std::string, Field> text_fields_;
  std::shared_ptr<const std::vector<std::uint32_t>> selection_;
  std::size_t first_ = 0;
  std::size_t size_ = 0;
};

}  // namespace sidelight
