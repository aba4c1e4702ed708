#include "sidelight/traces/formats/trs.hpp"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "sidelight/core/error.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/formats/array_shape.hpp"
#include "sidelight/traces/formats/companions.hpp"
#include "sidelight/traces/formats/npy.hpp"

namespace sidelight {
namespace {

using namespace trs;

[[noreturn]] void fail_damaged(const InputFile& file, std::string_view detail) {
  throw Error(file.name(), fmt::format("its TRS header is damaged ({}); export it again", detail));
}

class Header {
 public:
  explicit Header(const InputFile& file) : file_(file) {
    for (int entries = 0; !places_.contains(end_of_header); ++entries) {
      // There are only 256 tags, so more entries than this are not a header.
      if (entries == 4096) fail_damaged(file, "it has no end");
      const auto tag = static_cast<std::uint8_t>(take(1));
      std::size_t length = take(1);
      if (length >= 0x80) {
        if (length - 0x80 > 8) fail_damaged(file, "an entry has an impossible length");
        length = take(length - 0x80);
      }
      if (length > file.size() - size_) fail_damaged(file, "it is truncated in the middle of an entry");
      places_[tag] = {size_, length};
      size_ += length;
    }
  }

  std::size_t size() const { return size_; }

  std::string bytes(Tag tag, std::size_t longest) const {
    const auto place = places_.find(tag);
    if (place == places_.end()) return {};
    if (place->second.length > longest) fail_damaged(file_, fmt::format("entry {:#x} is too long", +tag));
    return file_.read(place->second.offset, place->second.length);
  }

  // Zero if the entry is absent.
  std::size_t number(Tag tag) const { return little_endian(bytes(tag, 4)); }

  std::size_t required(Tag tag, std::string_view meaning) const {
    if (!places_.contains(tag)) fail_damaged(file_, fmt::format("it lacks the {}", meaning));
    return number(tag);
  }

 private:
  struct Place {
    std::size_t offset;
    std::size_t length;
  };

  std::size_t take(std::size_t count) {
    size_ += count;
    return little_endian(file_.read(size_ - count, count));
  }

  const InputFile& file_;
  std::map<std::uint8_t, Place> places_;
  std::size_t size_ = 0;
};

// The low four bits give the size.
std::optional<NumberType> coded_type(std::size_t coding) {
  return coding < text_coding ? number_type((coding & float_coding) != 0 ? "float" : "int", coding & 0xFU)
                              : std::nullopt;
}

// A part of each trace's data.
struct Parameter {
  std::string name;
  std::size_t offset;
  std::size_t count;
  NumberType type = NumberType::uint8;
  bool either_text = false;
  bool is_text = false;
};

// Version 1 names nothing: the data is the input, then the output, unless the header places them.
std::vector<Parameter> unnamed_parameters(const Header& header, std::size_t offset, std::size_t length) {
  std::vector<Parameter> parameters;
  for (const auto& [name, start, size] :
       {std::tuple{"plaintext", input_offset, input_length}, std::tuple{"ciphertext", output_offset, output_length},
        std::tuple{"key", key_offset, key_length}}) {
    if (header.number(size) > 0) parameters.push_back({name, offset + header.number(start), header.number(size)});
  }
  if (!parameters.empty()) return parameters;
  if (length >= 16) parameters.push_back({"plaintext", offset, 16, NumberType::uint8, length < 32});
  if (length >= 32) parameters.push_back({"ciphertext", offset + 16, 16});
  const std::size_t named = 16 * parameters.size();
  if (length > named) parameters.push_back({"data", offset + named, length - named});
  return parameters;
}

std::vector<Parameter> parameters_of(const InputFile& file, const Header& header) {
  const std::string definitions = header.bytes(parameter_definitions, 1U << 20U);
  std::string_view rest = definitions;
  const auto take = [&](std::size_t count) {
    if (count > rest.size()) fail_damaged(file, "its parameter list ends early");
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  };
  const std::size_t count = definitions.empty() ? 0 : little_endian(take(2));
  if (count == 0) return unnamed_parameters(header, 0, header.number(data_length));

  std::vector<Parameter> parameters;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string name(take(little_endian(take(2))));
    const std::size_t coding = little_endian(take(1));
    const std::size_t length = little_endian(take(2));
    const std::size_t offset = little_endian(take(2));
    if (name == "LEGACY_DATA") {
      for (Parameter& part : unnamed_parameters(header, offset, length)) parameters.push_back(std::move(part));
    } else {
      // Bytes and flags are unsigned.
      parameters.push_back({name, offset, length,
                            coding == 1 ? NumberType::uint8 : coded_type(coding).value_or(NumberType::uint8), false,
                            coding == text_coding});
    }
  }
  return parameters;
}

}  // namespace

bool looks_like_trs(const InputFile& file) {
  if (file.size() < 2) return false;
  const std::string start = file.read(0, 2);
  return ((start[0] >= trace_count && start[0] <= title_length) || start[0] == format_version) && start[1] >= 1 &&
         start[1] <= 4;
}

TraceFile open_trs(const std::shared_ptr<const InputFile>& file) {
  const Header header(*file);
  const std::size_t coding = header.required(sample_coding, "sample coding");
  const std::optional<NumberType> type = coded_type(coding);
  if (!type) fail_damaged(*file, fmt::format("{:#x} is no sample coding", coding));
  const TableShape shape{header.required(trace_count, "number of traces"),
                         header.required(sample_count, "number of samples"), *type};
  const std::size_t data_start = header.size() + header.number(title_length);
  const std::size_t data_bytes = header.number(data_length);
  const std::size_t stride = header.number(title_length) + data_bytes + shape.row_bytes();
  check_payload(file->name(), shape.rows, stride, file->size() - header.size());

  TraceSet set(file->name(), std::make_shared<RawTable>(file, shape, RawLayout{data_start + data_bytes, stride}));
  for (const Parameter& parameter : parameters_of(*file, header)) {
    const TableShape part{shape.rows, parameter.count, parameter.type};
    if (parameter.offset + part.row_bytes() > data_bytes) {
      fail_damaged(*file, fmt::format("'{}' lies outside the {} bytes of data", parameter.name, data_bytes));
    }
    if (part.width == 0) continue;
    const TablePointer table = std::make_shared<RawTable>(file, part, RawLayout{data_start + parameter.offset, stride});
    set.add_field(parameter.name, parameter.is_text ? padded_text(table, file->name())
                                                    : Field{table, file->name(), parameter.either_text});
  }
  if (const std::size_t length = header.number(title_length); length > 0 && length <= 255) {
    const TablePointer titles =
        std::make_shared<RawTable>(file, TableShape{shape.rows, length}, RawLayout{header.size(), stride});
    if (read_rows(*titles, 0, 1) != read_rows(*titles, shape.rows - 1, 1))
      set.add_field("title", padded_text(titles, file->name()));
  }
  TraceFile opened{header.number(format_version) >= 2 ? "TRS v2" : "TRS v1", std::move(set)};
  take_description(header.bytes(description, 1U << 24U), opened);
  return opened;
}

}  // namespace sidelight
