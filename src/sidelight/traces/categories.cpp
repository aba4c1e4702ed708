#include "sidelight/traces/categories.hpp"

#include <fmt/format.h>

#include <boost/locale/encoding_utf.hpp>

#include <cmath>
#include <unordered_map>

#include "sidelight/core/lines.hpp"
#include "sidelight/core/number_text.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/text_file.hpp"
#include "sidelight/traces/formats/mat.hpp"
#include "sidelight/traces/formats/npy.hpp"
#include "sidelight/traces/side_files.hpp"

namespace sidelight {
namespace {

// A whole number, however it is written (3, 3.0, 3.000e+00), as its digits, and NaN as nothing. Anything else only
// loses its padding.
std::string tidy(std::string_view name) {
  name = trimmed(name);
  if (lower_case(name) == "nan") return {};
  const double number = exact_number<double>(name).value_or(NAN);
  const bool whole = number == std::floor(number) && std::abs(number) < 1e15;
  return whole ? fmt::format("{:.0f}", number + 0.0) : std::string(name);
}

std::vector<std::string> numbers_as_text(const Field& field, std::string_view what) {
  const TableShape& shape = field.table->shape();
  std::vector<std::byte> bytes(shape.rows * shape.row_bytes());
  field.table->read(0, shape.rows, bytes);
  std::vector<std::string> values;
  Rows{bytes.data(), shape.type, shape.rows, shape.width}.visit([&]<typename T>(std::span<const T> numbers) {
    if (shape.width == 1 || shape.rows == 1) {
      for (const T number : numbers) {
        if constexpr (std::is_arithmetic_v<T>) {
          values.push_back(fmt::to_string(+number));
        } else {
          values.push_back(fmt::to_string(as_double(number)));
        }
      }
      return;
    }
    for (std::size_t row = 0; row < shape.rows; ++row) {
      const auto own = numbers.subspan(row * shape.width, shape.width);
      const auto hot = std::ranges::find(own, 1.0, as_double<T>);
      if (hot == own.end() || std::ranges::count(own, 0.0, as_double<T>) + 1 != std::ssize(own)) {
        throw Error(
            field.file,
            fmt::format(
                "the {} in row {} (counting from 0) has {} numbers that are not one-hot; give each trace one value",
                what, row, shape.width));
      }
      values.push_back(std::to_string(hot - own.begin()));
    }
  });
  return values;
}

std::vector<std::string> values_of(const Field& field, std::string_view what) {
  if (field.table) return numbers_as_text(field, what);
  if (field.read_text) return field.read_text();
  throw Error(field.file, fmt::format("its {} is neither numbers nor plain text (it may be pickled objects); save it "
                                      "as one of those, as with array.astype(str)",
                                      what));
}

Categories categorise(const std::vector<std::string>& values, const std::string& file, std::string_view what,
                      const TraceSet& traces) {
  if (values.size() != traces.size()) {
    throw Error(file, fmt::format("has {} for {}; each trace needs exactly one{}", counted(values.size(), what),
                                  counted(traces.size(), "trace"),
                                  values.size() == traces.size() + 1 ? ", so remove any heading" : ""));
  }
  Categories categories;
  std::unordered_map<std::string, std::uint32_t> by_key;
  for (const std::string& value : values) {
    const std::string key = category_key(value);
    if (boost::locale::conv::utf_to_utf<char>(value) != value) {
      throw Error(file, fmt::format("the {} of trace {} (counting from 0) is not UTF-8 text; save it in that encoding",
                                    what, categories.of_trace.size()));
    }
    const auto [entry, is_new] = by_key.try_emplace(key, categories.names.size());
    if (is_new) categories.names.push_back(tidy(value));
    categories.of_trace.push_back(entry->second);
  }
  return categories;
}

}  // namespace

std::string category_key(std::string_view name) { return lower_case(tidy(name)); }

std::optional<Categories> read_categories(const TraceSet& traces, std::span<const std::string_view> names) {
  for (const std::string_view wanted : names) {
    for (const auto* fields : {&traces.fields(), &traces.text_fields(), &traces.misfits()}) {
      for (const auto& [name, field] : *fields) {
        const std::string lower = lower_case(name);
        if (lower != wanted && lower != fmt::format("{}s", wanted) && lower != fmt::format("{}es", wanted)) continue;
        return categorise(values_of(field, wanted), field.file, wanted, traces);
      }
    }
  }
  return std::nullopt;
}

Categories read_category_file(const std::filesystem::path& path, const TraceSet& traces, const ReadOptions& options) {
  if (const Field* held = options.find_held(path))
    return categorise(values_of(*held, "label"), held->file, "label", traces);
  auto file = std::make_shared<const InputFile>(path);
  const std::string start = file->read(0, std::min(file->size(), max_npy_header));
  std::vector<std::string> values;
  if (start.starts_with(npy_signature)) {
    values = values_of(npy_source(file).field({}), "label");
  } else if (start.starts_with(mat_signature) || (!is_text(*file) && looks_like_traces(path))) {
    values = values_of(read_side_file(path, "label"), "label");
  } else {
    for (TextValue& value : read_column(path, label_names)) values.push_back(std::move(value.text));
    // A heading is a first line too many that names no class.
    const auto is_first = [&](const std::string& value) { return category_key(value) == category_key(values.front()); };
    if (values.size() == traces.size() + 1 && std::ranges::count_if(values, is_first) == 1)
      values.erase(values.begin());
  }
  return categorise(values, file->name(), "label", traces);
}

}  // namespace sidelight
