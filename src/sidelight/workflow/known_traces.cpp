#include "sidelight/workflow/known_traces.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sidelight/core/text.hpp"
#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/leakage/field_values.hpp"

namespace sidelight {
namespace {

// A capture's first encryption is sometimes garbled, so a few are tried.
constexpr std::size_t pairs_tried = 8;

std::size_t field_width(const TraceSet& traces, const std::string& name) {
  const auto found = traces.fields().find(name);
  return found == traces.fields().end() ? 0 : found->second.table->shape().width;
}

std::string text_name(Round round) { return round == Round::last ? "ciphertext" : "plaintext"; }

std::string field_for(const TraceSet& traces, Round round) {
  return has_lone_text(traces) ? "plaintext" : text_name(round);
}

Round round_for(const TraceSet& traces, const std::optional<Leakage>& leakage) {
  if (leakage) return round_of(*leakage);
  // Plaintexts that cannot be used are a fault to report, and not a reason to pass over the first round.
  const bool has_plaintexts = field_width(traces, "plaintext") > 0 || traces.has_as_text("plaintext");
  return !has_plaintexts && field_width(traces, "ciphertext") > 0 ? Round::last : Round::first;
}

ByteRows read_texts(const TraceSet& traces, Round round) {
  const std::string name = field_for(traces, round);
  const std::size_t width = field_width(traces, name);
  if (width == 0 && traces.has_as_text(name)) {
    throw Error(traces.file(),
                fmt::format("has its {0}s as text or records, not numbers; give them as uint8 with --{0}s FILE", name));
  }
  if (width == 0) {
    const bool other_round = round == Round::first && field_width(traces, "ciphertext") > 0;
    throw Error(
        traces.file(),
        fmt::format("has no {0}s, which an attack on the {1} round needs; give them with --{0}s FILE{2}", name,
                    round == Round::first ? "first" : "last", other_round ? ", or use --leakage last-round-hd" : ""));
  }
  if (width != aes::block_bytes) {
    throw Error(traces.fields().at(name).file,
                fmt::format("its {0}s have {1} and AES needs 16; give whole blocks with --{0}s FILE", name,
                            counted(width, "byte")));
  }
  return traces.read_bytes(name);
}

ByteRows selected(const ByteRows& rows, std::span<const std::uint32_t> indexes) {
  if (rows.count() <= 1) return rows;
  ByteRows chosen{rows.width, {}};
  for (const std::uint32_t index : indexes) std::ranges::copy(rows.row(index), std::back_inserter(chosen.bytes));
  return chosen;
}

ByteRows with_extras(const ByteRows& texts, const TraceSet& traces, std::span<const Input> extras) {
  FieldValues fields(traces, {});
  ByteRows rows{texts.width + extras.size(), {}};
  rows.bytes.resize(rows.width * traces.size());
  for (std::size_t row = 0; row < traces.size(); ++row)
    std::ranges::copy(texts.row(row), &rows.bytes[row * rows.width]);
  for (std::size_t extra = 0; extra < extras.size(); ++extra) {
    const auto [values, stride] = fields.of(extras[extra]);
    for (std::size_t row = 0; row < traces.size(); ++row)
      rows.bytes[row * rows.width + texts.width + extra] = values[row * stride];
  }
  return rows;
}

}  // namespace

TextPairs::TextPairs(const TraceSet& traces) {
  if (field_width(traces, "plaintext") != aes::block_bytes || field_width(traces, "ciphertext") != aes::block_bytes)
    return;
  const TraceSet first = traces.slice(0, std::min(traces.size(), pairs_tried));
  plaintexts_ = first.read_bytes("plaintext");
  ciphertexts_ = first.read_bytes("ciphertext");
  // A field that was never filled in is the same in every row.
  if (plaintexts_.varies() != ciphertexts_.varies()) plaintexts_ = ciphertexts_ = {};
}

std::optional<bool> TextPairs::fit(const ByteRows& keys) const {
  if (plaintexts_.empty() || keys.empty()) return std::nullopt;
  for (std::size_t i = 0; i < plaintexts_.count(); ++i) {
    if (std::ranges::equal(aes::encrypt(aes::round_keys(keys.row(i)), plaintexts_.row(i)), ciphertexts_.row(i)))
      return true;
  }
  return false;
}

std::string TextPairs::problem_with(const ByteRows& keys) const {
  if (fit(keys) != false) return {};
  return swapped().fit(keys) == true
             ? "The key turns the ciphertexts into the plaintexts. If the device decrypts, add --decrypt."
             : "The stated key does not turn the plaintexts into the ciphertexts.";
}

TextPairs TextPairs::swapped() const {
  TextPairs other = *this;
  std::swap(other.plaintexts_, other.ciphertexts_);
  return other;
}

ByteRows read_keys(const TraceSet& traces, bool required_usable) {
  const std::size_t width = field_width(traces, "key");
  if (width > 0 && !aes::is_key_length(width) && required_usable) {
    throw Error(traces.fields().at("key").file,
                fmt::format("its key has {} and AES needs 16, 24 or 32; give the cipher key with --key HEX",
                            counted(width, "byte")));
  }
  if (!aes::is_key_length(width)) return {};
  ByteRows keys = traces.read_bytes("key");
  if (!keys.varies()) keys.bytes = std::vector(keys.bytes.begin(), keys.bytes.begin() + width);
  return keys;
}

void fail_one_key(const std::string& file) {
  throw Error(file, "has a key of its own for each trace, so one key cannot be right; leave out --key");
}

KnownTraces::KnownTraces(TraceSet traces, const std::optional<Leakage>& leakage,
                         std::span<const std::uint8_t> given_key)
    : traces_(std::move(traces)),
      round_(round_for(traces_, leakage)),
      given_key_(given_key.begin(), given_key.end()),
      texts_(read_texts(traces_, round_)),
      pairs_(traces_),
      texts_assumed_(has_lone_text(traces_)) {
  ByteRows keys = read_keys(traces_, given_key.empty());
  if (!given_key.empty() && keys.count() <= 1) {
    key_replaced_ = !keys.empty() && !std::ranges::equal(keys.bytes, given_key);
    keys = {given_key.size(), {given_key.begin(), given_key.end()}};
  }
  if (!texts_.varies() && keys.count() <= 1) {
    throw Error(
        traces_.file(),
        fmt::format(
            "has the same {} for all {} from number {}, so they cannot tell keys apart; capture with random plaintexts",
            text_name(round_), counted(traces_.size(), "trace"), traces_.position(0)));
  }
  if (leakage && leakage->own()) texts_ = with_extras(texts_, traces_, leakage->own()->extras);
  if (keys.empty()) return;
  key_contradicted_ = pairs_.fit(keys) == false;
  if (key_contradicted_ && pairs_.swapped().fit(keys) == true && (!leakage || leakage->own() == nullptr))
    throw Error(traces_.file(),
                "its key turns the ciphertexts into the plaintexts, so they are swapped; if the device decrypts, add "
                "--decrypt");
  key_bytes_ = keys.width;
  round_keys_.width = aes::block_bytes;
  for (std::size_t row = 0; row < keys.count(); ++row) {
    const aes::Block round_key = attacked_round_key(round_, keys.row(row));
    round_keys_.bytes.insert(round_keys_.bytes.end(), round_key.begin(), round_key.end());
  }
}

bool KnownTraces::allows(Round round) const {
  const std::string name = field_for(traces_, round);
  // A field that was never filled in is the same in every row.
  return round == round_ || (field_width(traces_, name) == aes::block_bytes && traces_.read_bytes(name).varies());
}

KnownTraces KnownTraces::in_round(Round round) const {
  return round == round_ ? *this : KnownTraces(traces_, usual_leakage(round), given_key_);
}

KnownTraces KnownTraces::slice(std::size_t first, std::size_t count) const {
  KnownTraces part = *this;
  part.traces_ = traces_.slice(first, count);
  part.texts_ = texts_.slice(first, count);
  part.round_keys_ = round_keys_.slice(first, count);
  return part;
}

KnownTraces KnownTraces::select(std::span<const std::uint32_t> indexes) const {
  KnownTraces part = *this;
  part.traces_ = traces_.select(indexes);
  part.texts_ = selected(texts_, indexes);
  part.round_keys_ = selected(round_keys_, indexes);
  // The traces with another key may have been the ones left out.
  if (part.key_varies() && !part.round_keys_.varies()) part.round_keys_ = part.round_keys_.slice(0, 1);
  return part;
}

std::vector<std::uint8_t> KnownTraces::common_key_bytes(std::size_t byte) const {
  std::array<std::size_t, key_candidates> counts{};
  for (std::size_t row = 0; row < round_keys_.count(); ++row) ++counts[round_keys_.row(row)[byte]];
  // Random keys give each value one trace in 256.
  const std::size_t many = std::min(round_keys_.count() / 50 + 5, round_keys_.count());
  std::vector<std::uint8_t> common;
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (counts[value] > 0 && counts[value] >= many) common.push_back(value);
  }
  return common;
}

bool KnownTraces::shares_key(std::size_t byte, std::span<const std::uint8_t> others) const {
  const std::vector<std::uint8_t> common = common_key_bytes(byte);
  return std::ranges::find_first_of(common, others) != common.end();
}

KnownTraces KnownTraces::with_traces(TraceSet traces) const {
  KnownTraces other = *this;
  other.traces_ = std::move(traces);
  return other;
}

std::vector<std::uint8_t> KnownTraces::labels(const Target& target, std::uint8_t offset) const {
  std::vector<std::uint8_t> labels(traces_.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    labels[i] = target.label(texts_.row(i), round_keys_.row(i)[target.byte] ^ offset);
  }
  return labels;
}

}  // namespace sidelight
