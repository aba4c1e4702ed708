#include "sidelight/traces/trace_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"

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
                                                                        {"knownkey", "key"},
                                                                        {"keylist", "key"},
                                                                        {"trace", "traces"},
                                                                        {"compressedtrace", "traces"},
                                                                        {"wave", "traces"},
                                                                        {"waveform", "traces"},
                                                                        {"sample", "traces"}});

// The position of the first NaN or infinity, or the size if there is none.
template <typename T>
std::size_t first_not_finite(std::span<const T> numbers) {
  if constexpr (std::is_integral_v<T>) {
    return numbers.size();
  } else {
    const auto bad = [](T number) {
      return (hwy::BitCastScalar<hwy::MakeUnsigned<T>>(number) & hwy::ExponentMask<T>()) == hwy::ExponentMask<T>();
    };
    // Counting has no early exit, so it is vectorised.
    if (std::ranges::count_if(numbers, bad) == 0) return numbers.size();
    return std::ranges::find_if(numbers, bad) - numbers.begin();
  }
}

}  // namespace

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

TraceSet::TraceSet(std::string file, std::shared_ptr<const Table> traces)
    : file_(std::move(file)), traces_(std::move(traces)), size_(traces_->shape().rows) {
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

void TraceSet::read_rows(const Table& table, std::size_t first, std::size_t count, std::span<std::byte> into) const {
  if (!selection_) return table.read(position(first), count, into);
  // Reads through short gaps, a few megabytes at a time.
  const std::size_t row_bytes = table.shape().row_bytes();
  const std::size_t reach = std::max<std::size_t>((4U << 20U) / row_bytes, 1);
  const std::size_t longest_gap = table.is_packed() ? reach : (32U << 10U) / row_bytes;
  std::vector<std::byte> stretch;
  for (std::size_t done = 0, end = 0; done < count; done = end) {
    const std::size_t start = position(first + done);
    std::size_t last = start;
    for (end = done + 1; end < count && position(first + end) <= std::min(last + longest_gap + 1, start + reach - 1);)
      last = position(first + end++);
    if (last + 1 - start == end - done) {
      table.read(start, end - done, into.subspan(done * row_bytes, (end - done) * row_bytes));
      continue;
    }
    stretch.resize((last + 1 - start) * row_bytes);
    table.read(start, last + 1 - start, stretch);
    for (std::size_t i = done; i < end; ++i)
      std::copy_n(&stretch[(position(first + i) - start) * row_bytes], row_bytes, &into[i * row_bytes]);
  }
}

Rows TraceSet::read(std::size_t first, std::size_t count, std::span<std::byte> buffer) const {
  read_rows(*traces_, first, count, buffer.first(count * trace_bytes()));
  const Rows rows{buffer.data(), type(), count, samples()};
  rows.visit([&](auto numbers) {
    const std::size_t bad = first_not_finite(numbers);
    if (bad == numbers.size()) return;
    throw Error(file_, fmt::format("trace {}, sample {} (counting from 0) is {}; remove or repair that trace",
                                   position(first + bad / samples()), bad % samples(),
                                   std::isnan(as_double(numbers[bad])) ? "NaN" : "infinite"));
  });
  return rows;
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
  const auto needed = std::ranges::find_if(misfits_, [](const auto& misfit) {
    return misfit.first == "plaintext" || misfit.first == "ciphertext" || misfit.first == "key";
  });
  if (needed == misfits_.end()) return;
  const auto& [name, field] = *needed;
  const TableShape& shape = field.table->shape();
  const std::size_t traces = traces_->shape().rows;
  const bool transposed = shape.rows == samples() || shape.width == samples() || shape.width == traces;
  throw Error(field.file, fmt::format("has {} for {}{}; {}", counted(shape.rows, name), counted(traces, "trace"),
                                      field.file == file_ ? "" : " in " + file_,
                                      transposed ? "transpose its arrays so that each has a row for each trace"
                                                 : "each trace needs exactly one"));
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
      read_rows(*field.table, done, rows, chunk);
    }
    Rows{chunk.data(), shape.type, rows, shape.width}.visit([&]<typename T>(std::span<const T> numbers) {
      for (const T number : numbers) {
        // Java and MATLAB tools save bytes as signed.
        const double value = as_double(number) + (std::is_same_v<T, std::int8_t> && as_double(number) < 0 ? 256 : 0);
        if (!(value >= 0 && value <= 255) || value != static_cast<std::uint8_t>(value)) {
          throw Error(field.file,
                      fmt::format("the {} in row {} (counting from 0) holds {}; it must be bytes, 0 to 255", name,
                                  shape.rows == 1 ? 0 : position(result.bytes.size() / shape.width), value));
        }
        result.bytes.push_back(static_cast<std::uint8_t>(value));
      }
    });
  }
  return result;
}

}  // namespace sidelight
