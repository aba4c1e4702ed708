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

std::optional<NumberType> type_of(const matvar_t& entry) {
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

  // matio inflates from the start for every piece, so the pieces are large.
  std::shared_ptr<const InputFile> unpack() const {
    const std::size_t column_bytes = rows * size_of(type);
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
    const TableShape shape{by_column ? columns : rows, by_column ? rows : columns, type};
    return std::make_shared<RawTable>([self = *this] { return self.unpack(); }, shape,
                                      RawLayout{0, shape.row_bytes(), std::endian::native, !by_column});
  }
};

// Those that are not matrices of real numbers go, by name, to `others`.
std::vector<Variable> list_variables(const std::string& file, std::vector<std::string>& others) {
  const Archive archive = open_archive(file);
  std::vector<Variable> variables;
  while (const Entry entry{Mat_VarReadNextInfo(archive.get()), &Mat_VarFree}) {
    const std::optional<NumberType> type = type_of(*entry);
    if (type && entry->name != nullptr && entry->rank == 2 && entry->dims[0] > 0 && entry->dims[1] > 0) {
      variables.push_back({file, entry->name, entry->dims[0], entry->dims[1], *type});
    } else if (entry->name != nullptr) {
      others.emplace_back(entry->name);
    }
  }
  if (!logged_fault.empty()) fail_damaged(file);
  return variables;
}

bool traces_are_columns(const Variable& traces, std::span<const Variable> all) {
  for (const Variable& other : all) {
    const std::string name = standard_name(other.name);
    if (name != "plaintext" && name != "ciphertext") continue;
    const bool text_by_column = other.rows == 16 && other.columns != 16;
    if (traces.rows == traces.columns) return text_by_column;
    return traces.columns == (text_by_column ? other.columns : other.rows);
  }
  return traces.columns == 1;
}

}  // namespace

TraceFile open_mat(const std::filesystem::path& path) {
  std::vector<std::string> others;
  std::vector<Variable> variables = list_variables(path.string(), others);
  const auto claim = [&](const Variable& variable) -> std::size_t {
    const std::string name = standard_name(variable.name);
    const bool alone = variables.size() == 1 && name != "plaintext" && name != "ciphertext" && name != "key" &&
                       std::ranges::count(others, "traces", standard_name) == 0;
    return name == "traces" || alone ? variable.rows * variable.columns : 0;
  };
  const auto traces = std::ranges::max_element(variables, {}, claim);
  if (traces == variables.end() || claim(*traces) == 0) {
    throw Error(
        path.string(),
        fmt::format("has no real, two-dimensional matrix named 'traces'{}; save one under that name, outside any "
                    "struct or cell",
                    others.empty() ? "" : fmt::format(" (these are of other kinds: {})", fmt::join(others, ", "))));
  }
  const bool by_column = traces_are_columns(*traces, variables);
  TraceSet set(path.string(), traces->table(by_column));
  for (const Variable& other : variables) {
    const std::string name = standard_name(other.name);
    if (&other == &*traces || name == "traces") continue;
    const bool lone_key = name == "key" && std::min(other.rows, other.columns) == 1;
    const bool either_way = other.rows == other.columns;
    const bool own_by_column =
        lone_key ? other.columns == 1 : other.columns == set.size() && (by_column || !either_way);
    set.add_field(other.name, {other.table(own_by_column), path.string()});
  }
  for (const std::string& name : others) set.add_field(name, {nullptr, path.string()});
  return {"MAT", std::move(set)};
}

}  // namespace sidelight
