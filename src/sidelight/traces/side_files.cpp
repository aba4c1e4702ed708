#include "sidelight/traces/side_files.hpp"

#include <fmt/format.h>

#include "sidelight/core/lines.hpp"
#include "sidelight/core/number_text.hpp"
#include "sidelight/core/text.hpp"

#include "sidelight/traces/categories.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/byte_text.hpp"
#include "sidelight/traces/formats/mat.hpp"
#include "sidelight/traces/formats/npy.hpp"

namespace sidelight {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t aes_block = 16;

Field from_hex(const Field& field) {
  const std::vector<std::string> values = field.read_text();
  if (values.empty()) return {nullptr, field.file};
  return {parse_bytes(field.file, "row",
                      [&](const auto& take) {
                        for (std::size_t row = 0; row < values.size(); ++row) take(row, values[row]);
                      }),
          field.file};
}

bool is_block_size(const std::string& name, std::size_t count) {
  return count == aes_block || (name == "key" && (count == 24 || count == 32));
}

Field upright(const std::string& name, Field field, bool lone = false) {
  if (!field.table && field.read_text) field = from_hex(field);
  if (!field.table) return field;
  const TableShape& shape = field.table->shape();
  if (is_cipher_field(name) && is_block_size(name, shape.rows) && !is_block_size(name, shape.width) &&
      (shape.width > 1 || name == "key" || lone))
    field.table = transposed(field.table, field.file);
  return field;
}

// A list of texts often outlasts its capture. Each file then goes with the row that its number gives.
TablePointer rows_by_number(const Field& field, const std::string& name, TraceFile& file) {
  const std::vector<std::size_t>& numbers = file.numbers;
  const std::size_t base = numbers.front();
  const std::size_t rows = field.table->shape().rows;
  if (base > 1 || !std::ranges::is_sorted(numbers) || numbers.back() - base >= rows) {
    throw Error(field.file,
                fmt::format("has {} for {} numbered from {} to {}; keep one for each file, in the same order",
                            counted(rows, name), counted(numbers.size(), "file"), base, numbers.back()));
  }
  file.notes.push_back(fmt::format("{} has {} for {}. File number {} was given the first, and so on by their numbers.",
                                   fs::path(field.file).filename().string(), counted(rows, name),
                                   counted(numbers.size(), "file"), base));
  Spool spool(field.file);
  for (const std::size_t number : numbers) spool.append(read_rows(*field.table, number - base, 1));
  return spool.finish({numbers.size(), field.table->shape().width, field.table->shape().type});
}

void attach(TraceFile& file, const std::string& name, Field field) {
  const std::size_t traces = file.traces.size();
  if (!field.table)
    throw Error(field.file, "holds pickled objects or records; save its values as an array of numbers, or as text");
  const std::size_t rows = field.table->shape().rows;
  if (rows > traces && !file.numbers.empty()) {
    field.table = rows_by_number(field, name, file);
  } else if (rows != traces && !is_cipher_field(name)) {
    throw Error(field.file, fmt::format("has {} for {}; each trace needs exactly one", counted(rows, "row"),
                                        counted(traces, "trace")));
  }
  file.traces.remove_field(name);
  file.traces.add_field(name, std::move(field));
}

Field labels_in(const fs::path& path, const TraceSet& traces, const ReadOptions& options) {
  const Categories labels = read_category_file(path, traces, options);
  std::vector<std::string> names(traces.size());
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = labels.name_of(i);
  return text_field(path.string(), std::move(names));
}

// So that formulas can use them.
void make_small_numbers_bytes(TraceSet& traces, const std::string& name) {
  const auto found = traces.text_fields().find(name);
  if (found == traces.text_fields().end() || !found->second.read_text) return;
  std::vector<std::uint8_t> bytes;
  for (const std::string& value : found->second.read_text()) {
    const std::optional<std::uint8_t> byte = exact_number<std::uint8_t>(value);
    if (!byte) return;
    bytes.push_back(*byte);
  }
  if (bytes.size() != traces.size()) return;
  const std::string file = found->second.file;
  traces.remove_field(name);
  traces.add_field(name, {table_of(rows_of(bytes, 1)), file});
}

void swap_texts(TraceSet& traces) {
  std::map<std::string, Field> fields = traces.fields();
  for (const char* name : {"plaintext", "ciphertext"}) traces.remove_field(name);
  for (const auto& [from, to] : {std::pair{"plaintext", "ciphertext"}, std::pair{"ciphertext", "plaintext"}}) {
    if (fields.contains(from)) traces.add_field(to, {fields[from].table, fields[from].file});
  }
}

void turn(TraceSet& traces) {
  TraceSet turned(traces.file(), transposed(traces.table(), traces.file()));
  for (const auto* fields : {&traces.fields(), &traces.misfits(), &traces.text_fields()}) {
    for (const auto& [name, field] : *fields) turned.add_field(name, field);
  }
  traces = turned;
}

bool counts_columns(const std::string& name, const Field& field, const TraceSet& traces) {
  const std::size_t rows = field.table ? field.table->shape().rows : 0;
  return is_cipher_field(name) && rows > 1 && rows == traces.samples() && rows != traces.size();
}

}  // namespace

void orient(TraceSet& traces, bool transpose) {
  for (const std::map<std::string, Field>& fields : {traces.fields(), traces.misfits(), traces.text_fields()}) {
    for (const auto& [name, field] : fields) {
      if (!is_cipher_field(name) || (!field.table && (!field.read_text || traces.fields().contains(name)))) continue;
      const Field own = upright(name, field, traces.size() == 1);
      transpose |= counts_columns(name, own, traces) && name != "key";
      traces.remove_field(name);
      traces.add_field(name, own);
    }
  }
  if (transpose) turn(traces);
}

Field read_side_file(const fs::path& path, const std::string& name) {
  const auto file = std::make_shared<const InputFile>(path);
  if (file->read(0, std::min(file->size(), npy_signature.size())) == npy_signature)
    return upright(name, npy_source(file).field(name));
  const std::string extension = lower_case(path.extension().string());
  const bool bare = extension == ".bin" || extension == ".raw";
  if (extension == ".txt" || extension == ".csv" ||
      (is_text(*file) && file->read(0, std::min(file->size(), mat_signature.size())) != mat_signature))
    return upright(name, {read_byte_lines(*file, name), file->name()});
  if (!bare && (looks_like_traces(path) || extension == ".mat")) {
    const TraceSet set = open_trace_file(path, {.guess = true}, {}).traces;
    for (const auto* fields : {&set.fields(), &set.misfits()}) {
      if (fields->contains(name)) return fields->at(name);
    }
    const Field own = upright(name, {set.table(), file->name()});
    if (is_cipher_field(name) && !is_block_size(name, own.table->shape().width))
      throw Error(file->name(),
                  fmt::format("has no array of {0}s; save them under the name '{0}', with 16 bytes in each row", name));
    return own;
  }
  const std::size_t width = name == "key" && is_block_size(name, file->size()) ? file->size() : aes_block;
  if (file->size() % width != 0)
    throw Error(file->name(), "is neither text, an array nor whole blocks of 16 bytes; save it as one of those");
  return {std::make_shared<RawTable>(file, TableShape{file->size() / width, width}, RawLayout{0, width}), file->name()};
}

std::vector<std::uint8_t> read_byte_list(const fs::path& path) {
  constexpr std::size_t largest = 1U << 20U;
  const InputFile file(path);
  if (file.size() == 0 || file.size() > largest)
    throw Error(file.name(), "is empty, or over a megabyte; a table has up to 65,536 bytes");
  if (!is_text(file)) {
    const Field field = read_side_file(path, "table");
    if (!field.table) throw Error(file.name(), "holds no numbers; save the table as uint8");
    TraceSet set(file.name(), field.table);
    set.add_field("table", field);
    return set.read_bytes("table").bytes;
  }
  std::string text;
  each_line(file, [&](std::size_t, std::string_view line) {
    text.append(line.substr(0, std::min(line.find("//"), line.find('#')))).append(" ");
    return true;
  });
  const std::string_view values = std::string_view(text).substr(text.find('=') + 1);
  const TablePointer table = parse_bytes(file.name(), "table", [&](const auto& take) { take(1, values); });
  std::vector<std::uint8_t> bytes(table->shape().width);
  table->read(0, 1, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

void add_side_files(TraceFile& file, std::map<std::string, fs::path> found, const ReadOptions& options) {
  for (const auto& [name, path] : options.side_files) found[name] = path;
  std::erase_if(found, [](const auto& side) { return side.second.empty(); });
  if (options.decrypt) swap_texts(file.traces);
  if (options.decrypt && file.attack_traces) swap_texts(*file.attack_traces);
  if (file.attack_traces && !found.empty()) {
    throw Error(file.traces.file(),
                fmt::format("has separate profiling and attack groups, which one side file cannot describe; put each "
                            "group's {}s in its metadata",
                            found.begin()->first));
  }
  std::map<std::string, Field> fields;
  for (const auto& [name, path] : found) {
    file.sources.push_back(path);
    if (name == "label") continue;
    const Field* held = options.find_held(path);
    const Field& field = fields[name] = held != nullptr ? upright(name, *held) : read_side_file(path, name);
    if (counts_columns(name, field, file.traces) && file.numbers.empty() && !options.transpose && name != "key")
      turn(file.traces);
  }
  for (auto& [name, field] : fields) attach(file, name, std::move(field));
  if (found.contains("label")) {
    file.traces.remove_field("label");
    file.traces.add_field("label", labels_in(found.at("label"), file.traces, options));
  }
  if (found.contains("label") || file.format == "text") make_small_numbers_bytes(file.traces, "label");
  file.traces.check_fields();
  if (file.attack_traces) file.attack_traces->check_fields();
}

}  // namespace sidelight
