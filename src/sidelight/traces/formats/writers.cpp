#include "sidelight/traces/formats/writers.hpp"

#include <fmt/format.h>

#include <cmath>
#include <list>

#include "sidelight/core/parallel.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/flat_file.hpp"
#include "sidelight/traces/formats/companions.hpp"
#include "sidelight/traces/formats/ets_layout.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/traces/formats/trs.hpp"
#include "sidelight/traces/set_joiner.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

struct Column {
  std::string name;
  TablePointer table;
  bool is_text = false;
};

TablePointer padded(const std::vector<std::string>& values) {
  const std::size_t width = std::max<std::size_t>(std::ranges::max(values, {}, &std::string::size).size(), 1);
  std::vector<std::uint8_t> bytes(values.size() * width);
  for (std::size_t i = 0; i < values.size(); ++i) std::ranges::copy(values[i], &bytes[i * width]);
  return table_of(rows_of(bytes, width));
}

// Gives each format the traces, a few at a time, from all threads.
class Export {
 public:
  using Sink = std::function<void(std::size_t first, const Rows& traces)>;

  Export(const TraceFile& source, std::optional<NumberType> wanted, const Runtime& runtime)
      : file(source),
        traces(flattened(source)),
        type(wanted.value_or(traces.type())),
        rounds(wanted),
        runtime_(runtime) {
    for (const auto& [name, field] : traces.fields()) columns.push_back({name, row_for_each(field, traces.size())});
    for (const auto& [name, field] : traces.text_fields()) {
      if (!field.read_text || traces.fields().contains(name)) continue;
      if (const auto values = field.read_text(); values.size() == traces.size())
        columns.push_back({name, padded(values), true});
    }
  }

  void run(const Sink& sink) const {
    const std::size_t piece = std::clamp<std::size_t>((2U << 20U) / traces.trace_bytes(), 1, 16'384);
    std::atomic<std::size_t> done = 0;
    parallel_for(runtime_.threads, divide_up(traces.size(), piece), [&](std::size_t index) {
      runtime_.progress("Writing", piece * done++, traces.size());
      const std::size_t first = index * piece;
      const std::size_t count = std::min(piece, traces.size() - first);
      std::vector<std::byte> bytes(count * traces.trace_bytes());
      const Rows rows = traces.read(first, count, bytes);
      if (type == rows.type) return sink(first, rows);
      const std::vector<double> values = as_doubles(rows);
      bytes.resize(values.size() * size_of(type));
      from_doubles(values, type, bytes.data());
      const Rows stored{bytes.data(), type, count, rows.width};
      check_kept(values, as_doubles(stored), first);
      sink(first, stored);
    });
  }

  const TraceFile& file;
  TraceSet traces;
  NumberType type;
  bool rounds;
  std::vector<Column> columns;

 private:
  void check_kept(std::span<const double> values, std::span<const double> stored, std::size_t first) const {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::abs(stored[i] - values[i]) <= (rounds ? std::max(0.5, 1e-3 * std::abs(values[i])) : 0)) continue;
      throw Error(traces.file(),
                  fmt::format("trace {}, sample {} (counting from 0) is {}, which {} cannot hold; {}",
                              first + i / traces.samples(), i % traces.samples(), values[i], number_type_names.of(type),
                              rounds ? "choose a wider type" : "write ETS or npy, or round it with --as float32"));
    }
  }

  const Runtime& runtime_;
};

void write_ets(const Export& from, const fs::path& path) {
  const TraceSet& traces = from.traces;
  EtsContents contents{{traces.size(), traces.samples(), from.type},
                       {},
                       from.file.simulation,
                       {},
                       from.file.sampling,
                       from.file.history};
  for (const auto& [name, table, is_text] : from.columns) {
    if (is_text) {
      contents.text_fields[name] = table->shape().width;
    } else {
      contents.fields[name] = table->shape();
    }
  }
  AtomicFile output(path);
  const EtsLayout layout(output, contents);
  from.run([&](std::size_t first, const Rows& rows) {
    layout.write("traces", first, rows);
    for (const auto& [name, table, is_text] : from.columns)
      layout.write(
          name, first,
          {read_rows(*table, first, rows.count).data(), table->shape().type, rows.count, table->shape().width});
  });
  output.commit();
}

class NpyFile {
 public:
  NpyFile(const fs::path& path, TableShape shape, bool is_text) : output_(path), row_bytes_(shape.row_bytes()) {
    const std::string header = is_text ? npy_header(std::array{shape.rows}, fmt::format("|S{}", shape.width))
                                       : npy_header(std::array{shape.rows, shape.width}, shape.type);
    start_ = header.size();
    output_.require_space(start_ + shape.rows * row_bytes_);
    output_.write(0, header);
  }

  void write(std::size_t first, std::span<const std::byte> rows) { output_.write(start_ + first * row_bytes_, rows); }
  AtomicFile& output() { return output_; }

 private:
  AtomicFile output_;
  std::size_t row_bytes_;
  std::size_t start_ = 0;
};

void write_npy(const Export& from, const fs::path& path) {
  NpyFile traces(path, {from.traces.size(), from.traces.samples(), from.type}, false);
  std::list<NpyFile> companions;
  std::vector<std::string> names;
  for (const auto& [name, table, is_text] : from.columns)
    companions.emplace_back(companion_path(path, names.emplace_back(name)), table->shape(), is_text);
  from.run([&](std::size_t first, const Rows& rows) {
    traces.write(first, {rows.data, rows.count * rows.row_bytes()});
    for (auto column = from.columns.begin(); NpyFile& companion : companions)
      companion.write(first, read_rows(*(column++)->table, first, rows.count));
  });
  AtomicFile description(description_path(path));
  description.write(0, description_of(from.file, names) + "\n");
  std::vector<AtomicFile*> others{&description};
  for (NpyFile& companion : companions) others.push_back(&companion.output());
  traces.output().commit_after(others);
}

// TRS has signed numbers only, and for samples none wider than four bytes.
NumberType trs_type(NumberType type, bool sample) {
  using enum NumberType;
  switch (type) {
    case int8: return sample ? int8 : int16;
    case uint8: return sample ? int16 : uint8;
    case uint16: return int32;
    case uint32:
    case int64:
    case uint64: return sample ? int32 : int64;
    case float16: return float32;
    case float64: return sample ? float32 : float64;
    default: return type;
  }
}

std::size_t coding_of(NumberType type) { return size_of(type) | (type >= NumberType::float16 ? trs::float_coding : 0); }

std::string bytes_of(std::size_t number, std::size_t size) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(std::exchange(number, number >> 8U));
  return bytes;
}

std::string entry(trs::Tag tag, const std::string& value) {
  return static_cast<char>(tag) +
         (value.size() < 0x80 ? bytes_of(value.size(), 1) : '\x84' + bytes_of(value.size(), 4)) + value;
}

void write_trs(Export& from, const fs::path& path) {
  const std::map<std::string, std::string> riscure_names{
      {"plaintext", "INPUT"}, {"ciphertext", "OUTPUT"}, {"key", "KEY"}};
  if (from.rounds && trs_type(from.type, true) != from.type)
    throw UsageError("TRS has no such samples; choose --as from int8, int16, int32, float32");
  from.type = trs_type(from.type, true);
  // Version 1 had them in this order, and older readers look for them there.
  std::ranges::stable_sort(from.columns, {}, [](const Column& column) {
    return std::tuple(column.name != "plaintext", column.name != "ciphertext", column.name != "key");
  });
  std::string definitions = bytes_of(from.columns.size(), 2);
  std::size_t data_bytes = 0;
  for (auto& [name, table, is_text] : from.columns) {
    const bool of_cipher = riscure_names.contains(name) && !is_text;
    const TableShape shape = table->shape();
    table = !of_cipher ? converted(table, trs_type(shape.type, false))
                       : computed_table({shape.rows, shape.width}, false,
                                        [&from, name](std::size_t first, std::size_t count, std::span<std::byte> into) {
                                          const ByteRows rows = from.traces.slice(first, count).read_bytes(name);
                                          for (std::size_t i = 0; i < count; ++i)
                                            std::ranges::copy(std::as_bytes(rows.row(i)), &into[i * rows.width]);
                                        });
    const std::string own = of_cipher ? riscure_names.at(name) : name;
    definitions += bytes_of(own.size(), 2) + own +
                   bytes_of(is_text ? trs::text_coding : coding_of(table->shape().type), 1) + bytes_of(shape.width, 2) +
                   bytes_of(data_bytes, 2);
    data_bytes += table->shape().row_bytes();
  }
  if (data_bytes > INT16_MAX)
    throw Error(from.traces.file(),
                "has over 32,767 bytes of fields for each trace, which TRS cannot hold; write ETS or npy");
  const std::string header = entry(trs::trace_count, bytes_of(from.traces.size(), 4)) +
                             entry(trs::sample_count, bytes_of(from.traces.samples(), 4)) +
                             entry(trs::sample_coding, bytes_of(coding_of(from.type), 1)) +
                             entry(trs::data_length, bytes_of(data_bytes, 2)) +
                             entry(trs::title_length, bytes_of(0, 1)) + entry(trs::format_version, bytes_of(2, 1)) +
                             entry(trs::description, description_of(from.file)) +
                             entry(trs::parameter_definitions, definitions) + entry(trs::end_of_header, "");
  const std::size_t stride = data_bytes + from.traces.samples() * size_of(from.type);
  AtomicFile output(path);
  output.require_space(header.size() + from.traces.size() * stride);
  output.write(0, header);
  from.run([&](std::size_t first, const Rows& rows) {
    std::vector<std::byte> records(rows.count * stride);
    std::size_t at = 0;
    const auto place = [&](const std::byte* values, std::size_t size) {
      for (std::size_t row = 0; row < rows.count; ++row)
        std::copy_n(values + row * size, size, &records[row * stride + at]);
      at += size;
    };
    for (const Column& column : from.columns)
      place(read_rows(*column.table, first, rows.count).data(), column.table->shape().row_bytes());
    place(rows.data, rows.row_bytes());
    output.write(header.size() + first * stride, records);
  });
  output.commit();
}

std::string extension_of(const fs::path& path) { return lower_case(path.extension().string()); }

}  // namespace

void check_trace_format(const fs::path& path) {
  if (std::ranges::count(std::array{".ets", ".h5", ".hdf5", ".trs", ".npy"}, extension_of(path)) == 0)
    throw UsageError(
        fmt::format("'{}' does not say which format to write; end it in .ets, .trs or .npy", path.string()));
}

std::vector<fs::path> files_for(const TraceFile& file, const fs::path& path) {
  std::vector<fs::path> paths{path};
  if (extension_of(path) != ".npy") return paths;
  const TraceSet all = flattened(file);
  for (const auto* fields : {&all.fields(), &all.text_fields()}) {
    for (const auto& [name, field] : *fields) paths.push_back(companion_path(path, name));
  }
  paths.push_back(description_path(path));
  return paths;
}

void write_traces(const TraceFile& file, const fs::path& path, std::optional<NumberType> type, const Runtime& runtime) {
  check_trace_format(path);
  Export from(file, type, runtime);
  if (extension_of(path) == ".trs") return write_trs(from, path);
  extension_of(path) == ".npy" ? write_npy(from, path) : write_ets(from, path);
}

}  // namespace sidelight
