#pragma once

#include "sidelight/workflow/known_traces.hpp"

// Which of a file's traces are for profiling, and which for the attack.
namespace sidelight {

// Each throws if too few traces are left.
TraceSet profiling_part(const TraceFile& file, std::optional<std::size_t> attack_traces);
TraceSet attack_part(const TraceFile& file, std::optional<std::size_t> attack_traces);

// The user's key, for each part that it is meant for. Where groups store different keys, that is the one that has none
// or, if both have one, the attack group.
struct GivenKeys {
  std::span<const std::uint8_t> profiling{};
  std::span<const std::uint8_t> attack{};
};

GivenKeys given_keys(const TraceFile& file, std::span<const std::uint8_t> key);

// A key that the user gives must apply to some of the traces, or it would be ignored in silence.
void check_key_applies(const TraceInput& input, std::initializer_list<const KnownTraces*> parts);

struct Split {
  KnownTraces profiling;
  KnownTraces attack;
  // How the traces were simulated; empty for measured ones.
  std::string simulation;
  std::vector<std::string> notes{};
};

// Unless the file or the user splits it, the last fifth, and at most 50,000 traces, is attacked.
Split split_traces(const TraceInput& input, const std::optional<Leakage>& leakage, const Runtime& runtime);

}  // namespace sidelight
