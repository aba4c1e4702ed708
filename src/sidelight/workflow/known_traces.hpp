#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sidelight/leakage/target.hpp"
#include "sidelight/traces/trace_file.hpp"

namespace sidelight {

inline constexpr std::size_t fewest_profiling_traces = 20;
inline constexpr std::size_t fewest_attack_traces = 2;

// Where the traces are, and what the user knows about them.
struct TraceInput {
  std::filesystem::path file;
  ReadOptions reading{};
  // The cipher key. It replaces a fixed key in the file.
  std::vector<std::uint8_t> key{};
  // The last so many of a file without a split of its own, or the first so many of its attack group.
  std::optional<std::size_t> attack_traces{};
  // For `evaluate`: how many blocks of that size lie between the attack traces and the end of the file.
  std::size_t fold = 0;

  std::vector<std::filesystem::path> paths() const {
    std::vector<std::filesystem::path> all{file};
    for (const auto& [name, path] : reading.side_files) all.push_back(path);
    return all;
  }
};

// The cipher keys that a file stores: one row if the key is fixed, and none if it has no usable one.
ByteRows read_keys(const TraceSet& traces, bool required_usable);

inline constexpr std::string_view key_replaced_note =
    "The key that was given differs from the one in the file, and was used in its place.";

// For a key that is given with traces whose own key varies.
[[noreturn]] void fail_one_key(const std::string& file);

// A set's first few plaintexts with their ciphertexts, against which a key can be checked.
class TextPairs {
 public:
  explicit TextPairs(const TraceSet& traces);

  // Whether the keys, one or one for each trace, turn any plaintext into its ciphertext; absent if there are no pairs.
  std::optional<bool> fit(const ByteRows& keys) const;
  std::optional<bool> fit(std::span<const std::uint8_t> key) const {
    return fit(ByteRows{key.size(), {key.begin(), key.end()}});
  }
  TextPairs swapped() const;
  // A sentence, if the keys do not fit.
  std::string problem_with(const ByteRows& keys) const;

 private:
  ByteRows plaintexts_;
  ByteRows ciphertexts_;
};

// Traces with what is known of each encryption, as the leakage models of one round need it.
class KnownTraces {
 public:
  // Without a leakage model they are known for the first round or, if they have no plaintexts, for the last.
  KnownTraces(TraceSet traces, const std::optional<Leakage>& leakage, std::span<const std::uint8_t> given_key);

  Round round() const { return round_; }
  // Whether the traces have the texts for that round.
  bool allows(Round round) const;
  KnownTraces in_round(Round round) const;
  KnownTraces under(const Leakage& leakage) const { return {traces_, leakage, given_key_}; }
  // With other samples for the same traces. It can then no longer change its round or model.
  KnownTraces with_traces(TraceSet traces) const;
  std::span<const std::uint8_t> given_key() const { return given_key_; }

  KnownTraces slice(std::size_t first, std::size_t count) const;
  KnownTraces select(std::span<const std::uint32_t> indexes) const;

  const TraceSet& traces() const { return traces_; }
  // The plaintexts or, for the last round, the ciphertexts, and then whatever else an expression reads.
  const ByteRows& texts() const { return texts_; }

  std::span<const std::uint8_t> text(std::size_t trace) const { return texts_.row(trace).first(aes::block_bytes); }

  // The attacked round key: empty if unknown, and one row if fixed.
  const ByteRows& round_keys() const { return round_keys_; }
  bool has_key() const { return !round_keys_.empty(); }
  bool key_varies() const { return round_keys_.count() > 1; }
  std::size_t key_bytes() const { return key_bytes_; }
  // Values of a byte of the round key that far more traces have than random keys would give.
  std::vector<std::uint8_t> common_key_bytes(std::size_t byte) const;
  // Whether one of those is among `others`.
  bool shares_key(std::size_t byte, std::span<const std::uint8_t> others) const;
  // Whether a byte of the text or of the key changes, without which the traces say nothing of it.
  bool exercises(std::size_t byte) const { return texts_.varies(byte) || round_keys_.varies(byte); }
  // Whether the texts were unnamed, and taken for the kind that the leakage model needs.
  bool texts_assumed() const { return texts_assumed_; }
  // Whether the given key took the place of a different one in the file.
  bool key_replaced() const { return key_replaced_; }
  // Whether there are pairs of texts, and the key fits none of those tried.
  bool key_contradicted() const { return key_contradicted_; }

  const TextPairs& pairs() const { return pairs_; }

  // Under each trace's key byte, XORed with `offset`.
  std::vector<std::uint8_t> labels(const Target& target, std::uint8_t offset = 0) const;

 private:
  TraceSet traces_;
  Round round_;
  std::vector<std::uint8_t> given_key_;
  ByteRows texts_;
  ByteRows round_keys_;
  TextPairs pairs_;
  std::size_t key_bytes_ = 0;
  bool texts_assumed_ = false;
  bool key_replaced_ = false;
  bool key_contradicted_ = false;
};

}  // namespace sidelight
