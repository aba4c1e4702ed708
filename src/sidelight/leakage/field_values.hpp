#pragma once

#include "sidelight/leakage/formula.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

// The inputs of formulas for some traces. Each field is read when it is first needed.
class FieldValues {
 public:
  // A cipher key that is given stands for those of the traces.
  FieldValues(TraceSet traces, std::span<const std::uint8_t> key) : traces_(std::move(traces)), key_(key) {}

  // Throws if the traces have no such field or byte.
  InputValues of(const Input& input);
  std::vector<InputValues> of(const Formula& formula);

 private:
  ByteRows read(const std::string& field) const;

  TraceSet traces_;
  std::span<const std::uint8_t> key_;
  std::map<std::string, ByteRows> fields_;
};

// Whether the traces have a lone block of unnamed data, which serves as the plaintext or the ciphertext.
bool has_lone_text(const TraceSet& traces);

}  // namespace sidelight
