#include "sidelight/traces/formats/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <charconv>
#include <utility>

#include "sidelight/core/error.hpp"
#include "sidelight/traces/formats/array_shape.hpp"

namespace sidelight {
namespace {

[[noreturn]] void fail_header(const std::string& file) {
  throw Error(file, "its npy header is truncated or damaged; save it again with numpy.save");
}

// What follows `'key':` in the header's Python dictionary.
std::string_view value_of(const std::string& file, std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t value = dictionary.find_first_not_of(": ", colon);
  if (value == std::string_view::npos) fail_header(file);
  return dictionary.substr(value);
}

// From a description such as '<i2', with its quotes.
std::optional<NumberType> parse_type(std::string_view description) {
  if (description.size() < 5 || description[4] != description[0]) return std::nullopt;
  return numpy_type(description.substr(2, 2));
}

// From a tuple such as (50, 700), or Python 2's (50L, 700L).
std::vector<std::size_t> parse_dimensions(const std::string& file, std::string_view tuple) {
  const std::size_t close = tuple.find(')');
  if (!tuple.starts_with('(') || close == std::string_view::npos) fail_header(file);
  std::vector<std::size_t> dimensions;
  for (std::size_t at = 0; (at = tuple.find_first_not_of("(, L", at)) < close;) {
    const auto [end, failure] = std::from_chars(&tuple[at], &tuple[close], dimensions.emplace_back());
    if (failure != std::errc{}) fail_header(file);
    at = end - tuple.data();
  }
  return dimensions;
}

std::vector<std::string> decode(const Table& characters) {
  const TableShape& shape = characters.shape();
  std::vector<std::byte> bytes(shape.rows * shape.row_bytes());
  characters.read(0, shape.rows, bytes);
  std::vector<std::string> values;
  const auto add_each = [&](const auto* text) {
    for (std::size_t row = 0; row < shape.rows; ++row, text += shape.width) {
      values.push_back(boost::locale::conv::utf_to_utf<char>(text, std::find(text, text + shape.width, 0)));
    }
  };
  if (shape.type == NumberType::uint8) {
    add_each(reinterpret_cast<const char*>(bytes.data()));
  } else {
    add_each(reinterpret_cast<const char32_t*>(bytes.data()));
  }
  return values;
}

}  // namespace

std::optional<NumberType> numpy_type(std::string_view code) {
  if (code.size() != 2) return std::nullopt;
  const std::size_t bytes = code[1] - '0';
  switch (code[0]) {
    case 'i': return number_type("int", bytes);
    case 'u':
    case 'b': return number_type("uint", bytes);
    case 'f': return number_type("float", bytes);
    default: return std::nullopt;
  }
}

NpyHeader parse_npy_header(const std::string& file, std::string_view start) {
  if (!start.starts_with(npy_signature)) throw Error(file, "is not an npy file; save the array with numpy.save");
  if (start.size() < 12) fail_header(file);
  const std::size_t length_bytes = start[6] == 1 ? 2 : 4;
  const std::size_t length = little_endian(start.substr(8, length_bytes));
  const std::string_view dictionary = start.substr(8 + length_bytes, length);
  if (dictionary.size() < length) fail_header(file);

  const std::string_view description = value_of(file, dictionary, "descr");
  // Such as '<U12' or '|S5'.
  const char kind = description.size() > 4 ? description[2] : ' ';
  std::uint32_t text_length = 0;
  if (kind == 'U' || kind == 'S')
    std::from_chars(&description[3], description.data() + description.size(), text_length);
  return {.type = parse_type(description),
          .dimensions = parse_dimensions(file, value_of(file, dictionary, "shape")),
          .layout = {.offset = 8 + length_bytes + length,
                     .byte_order = description.substr(1).starts_with('>') ? std::endian::big : std::endian::little,
                     .column_order = value_of(file, dictionary, "fortran_order").starts_with("True")},
          .text_length = text_length,
          .character_bytes = kind == 'U' ? 4U : 1U};
}

std::string npy_header(std::span<const std::size_t> dimensions, NumberType type) {
  const std::size_t size = size_of(type);
  return npy_header(dimensions, fmt::format("{}{}{}", size == 1 ? '|' : '<', number_type_names.of(type).front(), size));
}

std::string npy_header(std::span<const std::size_t> dimensions, std::string_view description) {
  constexpr char text_length = 128 - 10;
  const std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},)}}", description,
                                       fmt::join(dimensions, ", "));
  return std::string(npy_signature) + std::string{1, 0, text_length, 0} + fmt::format("{:{}}\n", text, text_length - 1);
}

TablePointer NpySource::table(std::string_view name) const {
  if (!header.type) {
    throw Error(file,
                "holds pickled objects (as traces of unequal length become), records or text; crop or pad the "
                "rows to one length and save them as an array of integers or floats");
  }
  const TableShape shape = array_shape(file, name, header.dimensions, *header.type);
  check_payload(file, shape.rows, shape.row_bytes(), file_size - header.layout.offset);
  if (header.layout.column_order && header.dimensions.size() > 2 &&
      std::ranges::find(header.dimensions.begin() + 1, header.dimensions.end(), shape.width) ==
          header.dimensions.end()) {
    throw Error(file, "has three or more dimensions in Fortran order; reshape it to one row for each trace");
  }
  RawLayout layout = header.layout;
  layout.stride = shape.row_bytes();
  layout.column_order &= shape.rows > 1 && shape.width > 1;
  return std::make_shared<RawTable>(open, shape, layout);
}

Field NpySource::field(std::string_view name) const {
  if (header.type) return {table(name), file};
  if (header.text_length == 0) return {nullptr, file};
  const auto read_text = [self = *this] {
    NpySource characters = self;
    characters.header.type = number_type("uint", self.header.character_bytes);
    const TableShape values = array_shape(self.file, {}, self.header.dimensions, NumberType::uint8);
    characters.header.dimensions = {values.rows * values.width, self.header.text_length};
    characters.header.layout.column_order = false;
    return decode(*characters.table({}));
  };
  return {nullptr, file, false, read_text};
}

Field padded_text(TablePointer characters, std::string file) {
  return {nullptr, std::move(file), false, [characters = std::move(characters)] { return decode(*characters); }};
}

NpySource npy_source(const std::shared_ptr<const InputFile>& file) {
  return {file->name(), parse_npy_header(file->name(), file->read(0, std::min(file->size(), max_npy_header))),
          file->size(), [file] { return file; }};
}

}  // namespace sidelight
