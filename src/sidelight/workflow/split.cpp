#include "sidelight/workflow/split.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/core/text.hpp"

namespace sidelight {
namespace {

constexpr std::size_t most_default_attack_traces = 50'000;

// The traces before and after an earlier block, and that block.
std::pair<TraceSet, TraceSet> rotated(const TraceFile& file, std::size_t attack_traces, std::size_t fold) {
  const TraceSet& all = file.traces;
  if (file.attack_traces)
    throw Error(all.file(), "has an attack group of its own, and so no other folds; leave out the fold");
  if (fold >= all.size() / attack_traces) {
    throw Error(all.file(), fmt::format("has folds 0 to {} of {}, and no fold {}; attack fewer traces",
                                        all.size() / attack_traces - 1, counted(attack_traces, "trace"), fold));
  }
  const std::size_t first = all.size() - (fold + 1) * attack_traces;
  std::vector<std::uint32_t> others(all.size() - attack_traces);
  for (std::size_t i = 0; i < others.size(); ++i) others[i] = i < first ? i : i + attack_traces;
  return {all.select(others), all.slice(first, attack_traces)};
}

}  // namespace

GivenKeys given_keys(const TraceFile& file, std::span<const std::uint8_t> key) {
  if (!file.attack_traces || key.empty()) return {key, key};
  const ByteRows profiling = read_keys(file.traces, false);
  if (profiling.bytes == read_keys(*file.attack_traces, false).bytes) return {key, key};
  return profiling.empty() ? GivenKeys{.profiling = key} : GivenKeys{.attack = key};
}

TraceSet profiling_part(const TraceFile& file, std::optional<std::size_t> attack_traces) {
  const std::size_t all = file.traces.size();
  const std::size_t held_back = file.attack_traces ? 0 : attack_traces.value_or(0);
  if (all < fewest_profiling_traces + held_back) {
    throw Error(file.traces.file(),
                fmt::format("has {}, too few to profile on at least {}{}; capture more{}", counted(all, "trace"),
                            fewest_profiling_traces, held_back > 0 ? " and attack " + with_commas(held_back) : "",
                            held_back > 0 ? ", or lower --attack-traces" : ""));
  }
  return file.traces.slice(0, all - held_back);
}

TraceSet attack_part(const TraceFile& file, std::optional<std::size_t> attack_traces) {
  const TraceSet& source = file.attack_traces ? *file.attack_traces : file.traces;
  const std::size_t count = attack_traces.value_or(source.size());
  if (count > source.size()) {
    throw Error(source.file(),
                fmt::format("has {}, fewer than the {} asked for; lower --attack-traces",
                            counted(source.size(), file.attack_traces ? "attack trace" : "trace"), with_commas(count)));
  }
  if (count < fewest_attack_traces) {
    throw Error(source.file(), fmt::format("gives {}, and an attack needs at least {}; use more",
                                           counted(count, "attack trace"), fewest_attack_traces));
  }
  return source.slice(file.attack_traces ? 0 : source.size() - count, count);
}

void check_key_applies(const TraceInput& input, std::initializer_list<const KnownTraces*> parts) {
  if (input.key.empty() || !std::ranges::all_of(parts, &KnownTraces::key_varies)) return;
  fail_one_key(input.file.string());
}

Split split_traces(const TraceInput& input, const std::optional<Leakage>& leakage, const Runtime& runtime) {
  const TraceFile file = open_traces(input.file, input.reading, runtime);
  std::optional<std::size_t> attack_traces = input.attack_traces;
  if (!attack_traces && !file.attack_traces)
    attack_traces = std::min(file.traces.size() / 5, most_default_attack_traces);
  TraceSet profiling = profiling_part(file, attack_traces);
  TraceSet attack = attack_part(file, attack_traces);
  if (input.fold > 0) std::tie(profiling, attack) = rotated(file, attack.size(), input.fold);
  const GivenKeys keys = given_keys(file, input.key);
  Split split{{std::move(profiling), leakage, keys.profiling},
              {std::move(attack), leakage, keys.attack},
              file.simulation,
              file.notes};
  // Groups may hold different texts.
  const Round round = split.attack.allows(split.profiling.round()) ? split.profiling.round() : split.attack.round();
  split.profiling = split.profiling.in_round(round);
  split.attack = split.attack.in_round(round);
  check_key_applies(input, {&split.profiling, &split.attack});
  return split;
}

}  // namespace sidelight
