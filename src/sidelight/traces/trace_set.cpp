#include "sidelight/traces/trace_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <utility>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/derived_tables.hpp"

namespace sidelight {
namespace {

constexpr auto other_spellings = make_names<std::string_view>("field", {{"plaintext", "plaintext"},
                                                                        {"plain", "plaintext"},
                                                                        {"pt", "plaintext"},
                                                                        {"ptext", "plaintext"},
                                                                        {"textin", "plaintext"},
                                                                        {"input", "plaintext"},
                                                                        {"ciphertext", "ciphertext"},
                                                                        {"cipher", "ciphertext"},
                                                                        {"ct", "ciphertext"},
                                                                        {"ctext", "ciphertext"},
                                                                        {"textout", "ciphertext"},
                                                                        {"output", "ciphertext"},
                                                                        {"key", "key"},
                                                                        {"cipherkey", "key"},
                                                                        {"secretkey", "key"},
                                                                        {"knownkey", "key"},
                                                                        {"keylist", "key"},
                                                                        {"trace", "traces"},
                                                                        {"compressedtrace", "traces"},
                                                                        {"wave", "traces"},
                                                                        {"waveform", "traces"},
                                                                        {"sample", "traces"}});

template <typename T>
bool all_finite(std::span<const T> numbers) {
  if constexpr (std::is_integral_v<T>) {
    return true;
  } else {
    // Adding one to a full exponent carries into the sign. There is no early exit, so it is vectorised.
    using Bits = hwy::MakeUnsigned<T>;
    constexpr Bits exponent = hwy::ExponentMask<T>();
    Bits carried = 0;
    for (const T number : numbers)
      carried |= (hwy::BitCastScalar<Bits>(number) & exponent) + (hwy::MantissaMask<T>() + 1);
    return (carried & hwy::SignMask<T>()) == 0;
  }
}

}  // namespace

Field text_field(std::string file, std::vector<std::string> values) {
  return {nullptr, std::move(file), false,
          [shared = std::make_shared<const std::vector<std::string>>(std::move(values))] { return *shared; }};
}

bool ByteRows::varies(std::size_t column) const {
  for (std::size_t i = column + width; i < bytes.size(); i += width) {
    if (bytes[i] != bytes[column]) return true;
  }
  return false;
}

bool ByteRows::varies() const {
  return !std::ranges::equal(std::span(bytes).subspan(width), std::span(bytes).first(bytes.size() - width));
}

ByteRows ByteRows::slice(std::size_t first, std::size_t rows) const {
  if (count() <= 1) return *this;
  return {width, {bytes.begin() + first * width, bytes.begin() + (first + rows) * width}};
}

std::string standard_name(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == ' '; });
  if (word.ends_with("array")) word.resize(word.size() - 5);
  if (word.ends_with('s')) word.pop_back();
  const std::string_view* standard = other_spellings.find(word);
  return std::string(standard != nullptr ? *standard : name);
}

bool is_cipher_field(std::string_view name) { return name == "plaintext" || name == "ciphertext" || name == "key"; }

// Found by a pass of its own, and so only for a table that needs it.
class TraceSet::FiniteRange {
 public:
  double clip(double value, const Table& table) {
    std::call_once(once_, [&] { find(table); });
    return lowest_ > highest_ ? 0 : std::clamp(value, lowest_, highest_);
  }
  std::size_t infinite() const { return infinite_; }

 private:
  void find(const Table& table) {
    const TableShape& shape = table.shape();
    const std::size_t piece = std::max<std::size_t>((1U << 20U) / shape.width, 1);
    std::size_t infinite = 0;
    for (std::size_t first = 0; first < shape.rows; first += piece) {
      const std::size_t rows = std::min(piece, shape.rows - first);
      for (const double value :
           as_doubles({sidelight::read_rows(table, first, rows).data(), shape.type, rows, shape.width})) {
        infinite += std::isinf(value) ? 1 : 0;
        if (!std::isfinite(value)) continue;
        lowest_ = std::min(lowest_, value);
        highest_ = std::max(highest_, value);
      }
    }
    infinite_ = infinite;
  }

  std::once_flag once_;
  double lowest_ = HUGE_VAL;
  double highest_ = -HUGE_VAL;
  std::atomic<std::size_t> infinite_ = 0;
};

TraceSet::TraceSet(std::string file, std::shared_ptr<const Table> traces)
    : file_(std::move(file)),
      traces_(std::move(traces)),
      columns_{0, traces_->shape().width},
      range_(std::make_shared<FiniteRange>()),
      size_(traces_->shape().rows) {
  if (size_ == 0 || samples() == 0) {
    throw Error(file_, fmt::format("is empty ({} of {}); check that the capture was saved and closed",
                                   counted(size_, "trace"), counted(samples(), "sample")));
  }
  if (size_ > max_traces || samples() > max_samples) {
    throw Error(file_, fmt::format("claims {} of {}, past the limits of {} and {}; split it, or repair its header",
                                   counted(size_, "trace"), counted(samples(), "sample"), with_commas(max_traces),
                                   with_commas(max_samples)));
  }
}

TraceSet TraceSet::slice(std::size_t first, std::size_t count) const {
  TraceSet part = *this;
  part.first_ += first;
  part.size_ = count;
  return part;
}

TraceSet TraceSet::select(std::span<const std::uint32_t> indexes) const {
  auto positions = std::make_shared<std::vector<std::uint32_t>>(indexes.size());
  std::ranges::transform(indexes, positions->begin(), [&](std::uint32_t index) { return position(index); });
  TraceSet part = *this;
  part.selection_ = std::move(positions);
  part.first_ = 0;
  part.size_ = indexes.size();
  return part;
}

TraceSet TraceSet::window(Columns samples) const {
  TraceSet part = *this;
  part.columns_ = {columns_.first + samples.first, samples.count};
  return part;
}

TraceSet TraceSet::whole() const {
  TraceSet all = *this;
  all.selection_.reset();
  all.first_ = 0;
  all.size_ = traces_->shape().rows;
  return all;
}

TraceSet TraceSet::with_samples(TablePointer traces) const {
  TraceSet other = *this;
  other.columns_ = {0, traces->shape().width};
  other.traces_ = std::move(traces);
  return other;
}

void TraceSet::read_rows(const Table& table, std::size_t first, std::size_t count, Columns columns,
                         std::span<std::byte> into) const {
  const auto read_run = [&](std::size_t start, std::size_t rows, std::span<std::byte> to) {
    columns.count == table.shape().width ? table.read(start, rows, to) : table.read_part(start, rows, columns, to);
  };
  if (!selection_) return read_run(position(first), count, into);
  // Reads through short gaps, a few megabytes at a time.
  const std::size_t row_bytes = columns.count * size_of(table.shape().type);
  const std::size_t reach = std::max<std::size_t>((4U << 20U) / row_bytes, 1);
  const std::size_t longest_gap = table.is_packed() ? reach : (32U << 10U) / row_bytes;
  std::vector<std::byte> stretch;
  for (std::size_t done = 0, end = 0; done < count; done = end) {
    const std::size_t start = position(first + done);
    std::size_t last = start;
    for (end = done + 1; end < count && position(first + end) <= std::min(last + longest_gap + 1, start + reach - 1);)
      last = position(first + end++);
    if (last + 1 - start == end - done) {
      read_run(start, end - done, into.subspan(done * row_bytes, (end - done) * row_bytes));
      continue;
    }
    stretch.resize((last + 1 - start) * row_bytes);
    read_run(start, last + 1 - start, stretch);
    for (std::size_t i = done; i < end; ++i)
      std::copy_n(&stretch[(position(first + i) - start) * row_bytes], row_bytes, &into[i * row_bytes]);
  }
}

Rows TraceSet::read_unchecked(std::size_t first, std::size_t count, std::span<std::byte> buffer) const {
  read_rows(*traces_, first, count, columns_, buffer.first(count * trace_bytes()));
  return {buffer.data(), type(), count, samples()};
}

Rows TraceSet::read(std::size_t first, std::size_t count, std::span<std::byte> buffer) const {
  const Rows rows = read_unchecked(first, count, buffer);
  if (rows.visit([](auto numbers) { return all_finite(numbers); })) return rows;
  for (std::size_t row = 0; row < count; ++row) {
    std::vector<double> trace = as_doubles(rows.slice(row, 1));
    for (double& value : trace) {
      if (std::isnan(value)) {
        throw Error(file_, fmt::format("trace {}, sample {} (counting from 0) is NaN; remove or repair that trace",
                                       position(first + row), columns_.first + (&value - trace.data())));
      }
      if (std::isinf(value)) value = range_->clip(value, *traces_);
    }
    from_doubles(trace, type(), &buffer[row * trace_bytes()]);
  }
  return rows;
}

void TraceSet::fetch_next() const {
  if (selection_ || samples() != traces_->shape().width) return;
  const std::size_t end = first_ + size_;
  traces_->fetch_ahead(end, std::min(size_, traces_->shape().rows - end));
}

std::optional<Rows> TraceSet::in_place(std::size_t first, std::size_t count) const {
  const std::byte* all = traces_->in_memory();
  if (all == nullptr || samples() != traces_->shape().width || position(first + count - 1) - position(first) >= count)
    return std::nullopt;
  const Rows rows{all + position(first) * trace_bytes(), type(), count, samples()};
  return rows.visit([](auto numbers) { return all_finite(numbers); }) ? std::optional(rows) : std::nullopt;
}

void TraceSet::note_over_range(std::vector<std::string>& notes) const {
  if (range_->infinite() > 0)
    notes.push_back(fmt::format("Over range, and clipped to the highest or lowest of the others: {}.",
                                counted(range_->infinite(), "sample")));
}

void TraceSet::remove_field(const std::string& name) {
  fields_.erase(name);
  misfits_.erase(name);
  text_fields_.erase(name);
}

void TraceSet::add_field(std::string_view name, Field field) {
  const std::string standard = standard_name(name);
  if (!field.table) {
    text_fields_[standard] = std::move(field);
    return;
  }
  const std::size_t rows = field.table->shape().rows;
  // Of two spellings, the standard one wins.
  if (standard != name && fields_.contains(standard)) return;
  if (rows == traces_->shape().rows || (standard == "key" && rows == 1)) {
    fields_[standard] = std::move(field);
    misfits_.erase(standard);
  } else {
    fields_.erase(standard);
    misfits_[standard] = std::move(field);
  }
}

void TraceSet::check_fields() const {
  const auto needed = std::ranges::find_if(misfits_, [](const auto& misfit) { return is_cipher_field(misfit.first); });
  if (needed == misfits_.end()) return;
  const auto& [name, field] = *needed;
  throw Error(field.file,
              fmt::format("has {} for {}{}; each trace needs exactly one", counted(field.table->shape().rows, name),
                          counted(traces_->shape().rows, "trace"), field.file == file_ ? "" : " in " + file_));
}

ByteRows TraceSet::read_bytes(const std::string& name) const {
  const auto found = fields_.find(name);
  if (found == fields_.end()) return {};
  const Field& field = found->second;
  const TableShape& shape = field.table->shape();

  const std::size_t count = shape.rows == 1 ? 1 : size_;

  constexpr std::size_t chunk_rows = 16'384;
  ByteRows result{shape.width, {}};
  result.bytes.reserve(count * shape.width);
  std::vector<std::byte> chunk;
  for (std::size_t done = 0; done < count; done += chunk_rows) {
    const std::size_t rows = std::min(chunk_rows, count - done);
    chunk.resize(rows * shape.row_bytes());
    if (shape.rows == 1) {
      field.table->read(0, 1, chunk);
    } else {
      read_rows(*field.table, done, rows, {0, shape.width}, chunk);
    }
    if (shape.type == NumberType::uint8) {
      const auto* bytes = reinterpret_cast<const std::uint8_t*>(chunk.data());
      result.bytes.insert(result.bytes.end(), bytes, bytes + chunk.size());
      continue;
    }
    for (const double number : as_doubles({chunk.data(), shape.type, rows, shape.width})) {
      // Java and MATLAB tools save bytes as signed.
      const double value = number + (shape.type == NumberType::int8 && number < 0 ? 256 : 0);
      if (!(value >= 0 && value <= 255) || value != static_cast<std::uint8_t>(value)) {
        throw Error(field.file,
                    fmt::format("the {} in row {} (counting from 0) holds {}; it must be bytes, 0 to 255", name,
                                shape.rows == 1 ? 0 : position(result.bytes.size() / shape.width), value));
      }
      result.bytes.push_back(static_cast<std::uint8_t>(value));
    }
  }
  return result;
}

}  // namespace sidelight
