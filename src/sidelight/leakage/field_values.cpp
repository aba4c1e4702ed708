#include "sidelight/leakage/field_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sidelight/core/text.hpp"
#include "sidelight/leakage/aes.hpp"

namespace sidelight {

bool has_lone_text(const TraceSet& traces) {
  const auto& fields = traces.fields();
  return !fields.contains("ciphertext") && fields.contains("plaintext") && fields.at("plaintext").either_text;
}

ByteRows FieldValues::read(const std::string& field) const {
  if (field == "key" && !key_.empty()) return {key_.size(), {key_.begin(), key_.end()}};
  if (field == "ciphertext" && has_lone_text(traces_)) return traces_.read_bytes("plaintext");
  if (traces_.fields().contains(field)) return traces_.read_bytes(field);
  if (field == "key")
    throw Error(traces_.file(), "has no key, which this target needs; give it with --key HEX or --keys FILE");
  if (is_cipher_field(field))
    throw Error(traces_.file(), fmt::format("has no {0}s, which this target needs; give them with --{0}s FILE", field));
  throw Error(traces_.file(),
              fmt::format("has no field of numbers named '{0}' (it has: {1}); give it with --field {0}=FILE", field,
                          fmt::join(std::views::keys(traces_.fields()), ", ")));
}

InputValues FieldValues::of(const Input& input) {
  const bool last = input.field == "last_key";
  if (!fields_.contains(input.field)) {
    ByteRows rows = read(last ? "key" : input.field);
    if (input.is_key() && !aes::is_key_length(rows.width))
      throw Error(traces_.file(), fmt::format("its key has {} and AES needs 16, 24 or 32; give it with --key HEX",
                                              counted(rows.width, "byte")));
    ByteRows expanded{aes::block_bytes, {}};
    for (std::size_t row = 0; last && row < rows.count(); ++row)
      std::ranges::copy(aes::round_keys(rows.row(row)).back(), std::back_inserter(expanded.bytes));
    fields_[input.field] = last ? std::move(expanded) : std::move(rows);
  }
  const ByteRows& rows = fields_.at(input.field);
  if (input.index ? *input.index >= rows.width : rows.width > 1) {
    throw Error(
        traces_.file(),
        fmt::format("its field '{0}' has {1}; use one from {0}[0] to {0}[{2}], or choose other bytes with --byte",
                    input.field, counted(rows.width, "byte"), rows.width - 1));
  }
  return {&rows.bytes[input.index.value_or(0)], rows.count() == 1 ? 0 : rows.width};
}

std::vector<InputValues> FieldValues::of(const Formula& formula) {
  std::vector<InputValues> values;
  for (const Input& input : formula.inputs()) values.push_back(of(input));
  return values;
}

}  // namespace sidelight
