#include "sidelight/workflow/screening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sidelight/core/random.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/traces/faults.hpp"

namespace sidelight {
namespace {

// The fixed text of a fixed-versus-random capture, or nothing. Under one key its traces all have the same labels, which
// a model can learn from any sample at all, under any key.
std::vector<std::uint8_t> fixed_text(const KnownTraces& known) {
  constexpr std::size_t looks = 256;
  if (known.key_varies() || known.traces().size() < 20) return {};
  std::map<std::vector<std::uint8_t>, std::size_t> counts;
  Random random(0, Stream::shuffle);
  for (std::size_t i = 0; i < looks; ++i) {
    const auto text = known.text(random.below(known.traces().size()));
    ++counts[{text.begin(), text.end()}];
  }
  const auto& [text, count] = *std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; });
  return count * 5 >= looks && counts.size() > 4 ? text : std::vector<std::uint8_t>{};
}

Screened screen(const KnownTraces& known, bool profiling, const std::vector<Fault>& faults) {
  const TraceSet& traces = known.traces();
  const std::vector<std::uint8_t> fixed = fixed_text(known);
  LeftOut left_out;
  std::vector<std::uint32_t> kept;
  for (std::size_t i = 0; i < traces.size(); ++i) {
    if (faults[i] != Fault::none) {
      if (left_out.flat + left_out.wild == 0) left_out.first_faulty = traces.position(i);
      ++(faults[i] == Fault::flat ? left_out.flat : left_out.wild);
    } else if (std::ranges::equal(known.text(i), fixed)) {
      ++left_out.fixed_text;
    } else {
      kept.push_back(i);
    }
  }
  if (kept.size() == traces.size()) return {known, left_out};
  if (kept.size() < (profiling ? fewest_profiling_traces : fewest_attack_traces)) {
    throw Error(traces.file(),
                fmt::format("only {} of its {} can be used ({}); check the capture, and cut off what was not recorded",
                            kept.size(), counted(traces.size(), profiling ? "profiling trace" : "attack trace"),
                            left_out.describe()));
  }
  return {known.select(kept), left_out};
}

}  // namespace

Screened screen_for_profiling(const KnownTraces& known, const Runtime& runtime) {
  if (!known.has_key()) {
    throw Error(known.traces().file(),
                known.traces().has_as_text("key")
                    ? "has its key as text, not numbers; give it with --key HEX"
                    : "has no key, which profiling needs; give it with --key HEX or --keys FILE");
  }
  return screen(known, true, find_faults(known.traces(), true, runtime));
}

Screened screen_for_attack(const KnownTraces& known, const Runtime& runtime) {
  return screen(known, false, find_faults(known.traces(), false, runtime));
}

Screened screen_texts(const KnownTraces& known) {
  return screen(known, false, std::vector(known.traces().size(), Fault::none));
}

}  // namespace sidelight
