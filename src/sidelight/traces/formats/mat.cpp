#include "sidelight/traces/formats/mat.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <matio.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <vector>

#include "sidelight/core/error.hpp"
#include "sidelight/core/scratch_file.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/array_choice.hpp"
#include "sidelight/traces/formats/raw_table.hpp"

namespace sidelight {
namespace {

using Archive = std::unique_ptr<mat_t, decltype(&Mat_Close)>;
using Entry = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

// Some faults, such as data that ends early, are reported only to matio's log.
thread_local std::string logged_fault;

[[noreturn]] void fail_damaged(const std::string& file) {
  throw Error(file, fmt::format("is a truncated or damaged MAT file ({}); copy or save it again",
                                logged_fault.empty() ? "it cannot be read" : logged_fault));
}

Archive open_archive(const std::string& file) {
  static std::once_flag once;
  std::call_once(
      once, [] { Mat_LogInitFunc("sidelight", [](int /*level*/, const char* message) { logged_fault = message; }); });
  logged_fault.clear();
  Archive archive(Mat_Open(file.c_str(), MAT_ACC_RDONLY), &Mat_Close);
  if (!archive) fail_damaged(file);
  return archive;
}

// Absent unless it is a matrix of real numbers.
std::optional<NumberType> type_of(const matvar_t& entry) {
  if (entry.rank != 2 || entry.dims[0] == 0 || entry.dims[1] == 0) return std::nullopt;
  constexpr std::array from_double_on{NumberType::float64, NumberType::float32, NumberType::int8,  NumberType::uint8,
                                      NumberType::int16,   NumberType::uint16,  NumberType::int32, NumberType::uint32,
                                      NumberType::int64,   NumberType::uint64};
  if (entry.class_type < MAT_C_DOUBLE || entry.class_type > MAT_C_UINT64 || entry.isComplex != 0) return std::nullopt;
  return from_double_on.at(entry.class_type - MAT_C_DOUBLE);
}

// A matrix of real numbers, stored column after column.
struct Variable {
  std::string file;
  std::string name;
  std::size_t rows;
  std::size_t columns;
  NumberType type;
  // One that lay in a struct or cell, with a row for each column.
  TablePointer loaded{};
  // Whether each column came from an element of its own.
  bool gathered = false;

  // matio inflates from the start for every piece, so the pieces are large.
  std::shared_ptr<const InputFile> unpack() const {
    const std::size_t column_bytes = rows * size_of(type);
    if (rows > max_traces || columns > max_traces) fail_damaged(file);
    ScratchFile copy(file, columns * column_bytes);
    const Archive archive = open_archive(file);
    const Entry entry(Mat_VarReadInfo(archive.get(), name.c_str()), &Mat_VarFree);
    const std::size_t step = std::clamp<std::size_t>((256U << 20U) / column_bytes, 1, columns);
    std::vector<std::byte> piece(step * column_bytes);
    for (std::size_t first = 0; first < columns; first += step) {
      std::array start{0, static_cast<int>(first)};
      std::array stride{1, 1};
      std::array edge{static_cast<int>(rows), static_cast<int>(std::min(step, columns - first))};
      if (!entry ||
          Mat_VarReadData(archive.get(), entry.get(), piece.data(), start.data(), stride.data(), edge.data()) != 0 ||
          !logged_fault.empty()) {
        fail_damaged(file);
      }
      copy.append(std::span(piece).first(edge[1] * column_bytes));
    }
    return copy.finish();
  }

  std::shared_ptr<const Table> table(bool by_column) const {
    if (loaded) return by_column ? loaded : transposed(loaded, file);
    const TableShape shape{by_column ? columns : rows, by_column ? rows : columns, type};
    return std::make_shared<RawTable>([self = *this] { return self.unpack(); }, shape,
                                      RawLayout{0, shape.row_bytes(), std::endian::native, !by_column});
  }
};

bool is_nested(const matvar_t& entry) { return entry.class_type == MAT_C_STRUCT || entry.class_type == MAT_C_CELL; }

TablePointer columns_of(const matvar_t& entry, NumberType type) {
  return table_of({static_cast<const std::byte*>(entry.data), type, entry.dims[1], entry.dims[0]});
}

// The same member of every element of a struct or cell. With several elements, the longer side of each is time.
void add_member(const std::string& file, const std::string& name, std::span<matvar_t* const> elements,
                std::vector<Variable>& variables) {
  TableJoiner joiner(file);
  std::size_t width = 0;
  for (const matvar_t* element : elements) {
    const std::optional<NumberType> type =
        element != nullptr && element->data != nullptr ? type_of(*element) : std::nullopt;
    if (!type) return;
    TablePointer own = columns_of(*element, *type);
    if (elements.size() > 1 && own->shape().rows > own->shape().width) own = transposed(own, file);
    if (width > 0 && own->shape().width != width) return;
    width = own->shape().width;
    joiner.add(own);
  }
  if (width == 0) return;
  const TablePointer all = joiner.finish();
  variables.push_back({file, name, width, all->shape().rows, all->shape().type, all, elements.size() > 1});
}

// matio gives their values only all at once.
void add_nested(const std::string& file, const std::string& name, std::vector<Variable>& variables) {
  const Archive archive = open_archive(file);
  const Entry entry(Mat_VarRead(archive.get(), name.c_str()), &Mat_VarFree);
  if (!entry || entry->data == nullptr) return;
  const std::span all(static_cast<matvar_t**>(entry->data), entry->nbytes / sizeof(matvar_t*));
  if (entry->class_type == MAT_C_CELL) return add_member(file, name, all, variables);
  const std::size_t members = Mat_VarGetNumberOfFields(entry.get());
  for (std::size_t member = 0; member < members; ++member) {
    std::vector<matvar_t*> elements;
    for (std::size_t at = member; at < all.size(); at += members) elements.push_back(all[at]);
    add_member(file, name + "." + Mat_VarGetStructFieldnames(entry.get())[member], elements, variables);
  }
}

// Those that are not matrices of real numbers go, by name, to `others`.
std::vector<Variable> list_variables(const std::string& file, std::vector<std::string>& others) {
  std::vector<Variable> variables;
  std::vector<std::string> nested;
  const Archive archive = open_archive(file);
  while (const Entry entry{Mat_VarReadNextInfo(archive.get()), &Mat_VarFree}) {
    if (entry->name == nullptr) continue;
    if (const std::optional<NumberType> type = type_of(*entry)) {
      variables.push_back({file, entry->name, entry->dims[0], entry->dims[1], *type});
    } else {
      (is_nested(*entry) ? nested : others).emplace_back(entry->name);
    }
  }
  if (!logged_fault.empty()) fail_damaged(file);
  if (std::ranges::count(variables, "traces", &Variable::name) > 0) return variables;
  for (const std::string& name : nested) add_nested(file, name, variables);
  return variables;
}

// A matrix of characters has a value in each row. Anything else gives a field that cannot be read.
Field text_in(const std::string& file, const std::string& name) {
  const Archive archive = open_archive(file);
  const Entry entry(Mat_VarRead(archive.get(), name.c_str()), &Mat_VarFree);
  if (!entry || entry->class_type != MAT_C_CHAR || entry->rank != 2 || entry->data == nullptr) return {nullptr, file};
  const std::size_t count = entry->dims[0] * entry->dims[1];
  if (count == 0 || entry->nbytes % count != 0) return {nullptr, file};
  std::vector<std::string> rows(entry->dims[0]);
  // Hex needs only the low byte of each.
  for (std::size_t at = 0; at < count; ++at)
    rows[at % rows.size()] += static_cast<const char*>(entry->data)[at * (entry->nbytes / count)];
  return text_field(file, std::move(rows));
}

std::string member_name(const Variable& variable) { return variable.name.substr(variable.name.rfind('.') + 1); }

bool traces_are_columns(const Variable& traces, std::span<const Variable> all) {
  for (const Variable& other : all) {
    const std::string name = standard_name(member_name(other));
    if (name != "plaintext" && name != "ciphertext") continue;
    const bool text_by_column = other.rows == 16 && other.columns != 16;
    if (traces.rows == traces.columns) return text_by_column;
    return traces.columns == (text_by_column ? other.columns : other.rows);
  }
  return traces.columns == 1 || traces.gathered;
}

}  // namespace

TraceFile open_mat(const std::filesystem::path& path, const ReadOptions& options) {
  std::vector<std::string> others;
  const std::vector<Variable> variables = list_variables(path.string(), others);
  if (options.array.empty() && std::ranges::count(others, "traces", standard_name) > 0)
    throw Error(path.string(), "its traces are not a real, two-dimensional matrix; save them as one");
  std::vector<ArrayEntry> arrays;
  arrays.reserve(variables.size());
  for (const Variable& variable : variables) arrays.push_back({variable.name, {variable.rows, variable.columns}});
  const ArrayChoice choice = choose_traces(path.string(), arrays, options);
  const Variable* traces = &variables[choice.index];
  const bool by_column = traces_are_columns(*traces, variables);
  TraceSet set(path.string(), traces->table(by_column));
  for (const Variable& other : variables) {
    const std::string name = standard_name(member_name(other));
    if (&other == traces || name == "traces") continue;
    const bool lone_key = name == "key" && std::min(other.rows, other.columns) == 1;
    const bool either_way = other.rows == other.columns;
    const bool own_by_column =
        lone_key ? other.columns == 1 : other.columns == set.size() && (by_column || !either_way);
    set.add_field(member_name(other), {other.table(own_by_column), path.string()});
  }
  for (const std::string& name : others)
    set.add_field(name,
                  is_cipher_field(standard_name(name)) ? text_in(path.string(), name) : Field{nullptr, path.string()});
  return {.format = "MAT", .traces = std::move(set), .notes = choice.notes};
}

}  // namespace sidelight
