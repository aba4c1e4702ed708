#include "sidelight/workflow/classical/cpa.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/numeric/intervals.hpp"
#include "sidelight/workflow/classical/passes.hpp"
#include "sidelight/workflow/portfolio/windows.hpp"

namespace sidelight {
namespace {

constexpr double cpa_false_alarms = 0.01;
// With fewer, samples of few levels can match a prediction exactly by chance.
constexpr std::size_t fewest_to_judge = 20;
// In standard errors. Noise alone gives about a fifth of one.
constexpr double clear_lead = 1.5;

std::vector<std::size_t> counts_up_to(std::size_t traces, std::size_t points) {
  const double first = std::min<std::size_t>(traces, 10);
  std::vector<std::size_t> counts;
  for (std::size_t left = points; left-- > 0;)
    counts.push_back(std::lround(traces * std::pow(first / traces, left / std::max(points - 1.0, 1.0))));
  counts.erase(std::ranges::unique(counts).begin(), counts.end());
  return counts;
}

CpaResult::Byte judge(std::size_t index, Correlations correlations, const CpaResult& result, std::size_t bytes) {
  CpaResult::Byte byte{index, std::move(correlations)};
  const Correlations& own = byte.correlations;
  byte.sample =
      std::ranges::max_element(own.leading, {}, [](float value) { return std::abs(value); }) - own.leading.begin();
  byte.guess = own.leader[byte.sample];
  byte.correlation = std::clamp(own.leading[byte.sample], -1.0F, 1.0F);
  for (std::size_t key = 0; key < key_candidates; ++key) {
    if (key != byte.guess) byte.runner_up = std::max(byte.runner_up, own.peaks.back()[key]);
  }
  const double freedom = result.set.traces - 2.0;
  const double bar = student_point(cpa_false_alarms / 2 / key_candidates / own.leading.size() / bytes, freedom);
  byte.significant =
      result.set.traces >= fewest_to_judge && std::abs(byte.correlation) > bar / std::sqrt(freedom + bar * bar);
  return byte;
}

// The attack is over; from here on the true key scores it.
void score(CpaResult& result, const ExaminedSet& set, Round round) {
  for (CpaResult::Byte& byte : result.bytes) {
    if (set.has_key()) byte.key = set.key_varies() ? 0 : attacked_round_key(round, set.key())[byte.index];
    for (std::size_t point = 0; point < result.counts.size(); ++point) {
      byte.ranks.push_back(rank_of(byte.key.value_or(byte.guess), byte.correlations.peaks[point]));
      byte.traces_to_first =
          byte.ranks.back() == 1 ? std::optional(byte.traces_to_first.value_or(result.counts[point])) : std::nullopt;
    }
  }
}

CpaResult attack_with(const ExaminedSet& set, const Aim& aim, const CpaOptions& own, const Runtime& runtime) {
  ProfileOptions checked;
  take_aim(aim, checked);
  const Round round = round_of(checked.leakage.value());
  const AimedFormulas aimed = formulas_of(aim);
  const std::vector<std::size_t> counts = counts_up_to(set.traces().size(), own.points);
  std::vector<Correlations> found = cpa_pass(set, aim, counts, runtime);
  CpaResult result{set.record(), aimed.names.front(), own.order, set.key_varies(), counts};
  KeyGuess guess(round);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const CpaResult::Byte& byte =
        result.bytes.emplace_back(judge(aimed.bytes[i].value(), std::move(found[i]), result, found.size()));
    guess.set(byte.index, byte.guess);
  }
  if (!set.key_varies())
    result.guess = guess.spell(set.key().empty() ? aes::block_bytes : set.key().size(), TextPairs(set.traces()));
  score(result, set, round);
  return result;
}

// How far the guesses are ahead of the next candidates, on Fisher's scale.
double mean_lead(const CpaResult& result) {
  const auto z = [&](double correlation) {
    return std::atanh(std::min(std::abs(correlation), 0.9999)) * std::sqrt(result.set.traces);
  };
  double lead = 0;
  for (const CpaResult::Byte& byte : result.bytes)
    lead += (z(byte.correlation) - z(byte.runner_up)) / result.bytes.size();
  return lead;
}

void add_notes(CpaResult& result, const ExaminedSet& set) {
  std::vector<std::string>& notes = result.set.notes;
  if (set.key_varies())
    notes.emplace_back(
        "The key changes between traces, so candidates are ranked as offsets from each trace's own key.");
  if (!set.has_key() && result.guess.confirmed == false &&
      std::ranges::all_of(result.bytes, &CpaResult::Byte::significant))
    notes.emplace_back("The guess was checked as an AES-128 key. It may be right, and one round key of a longer one.");
  if (set.key().size() > aes::block_bytes)
    notes.push_back(
        fmt::format("This is AES-{}: the bytes are those of one round key, which is not the whole cipher key.",
                    8 * set.key().size()));
  if (std::ranges::none_of(result.bytes, &CpaResult::Byte::significant))
    notes.emplace_back(
        "This does not show that the device is safe. `sidelight info` checks the alignment, and `sidelight evaluate` "
        "tries far more.");
}

}  // namespace

CpaResult correlation_attack(const TraceInput& input, TestOptions options, const CpaOptions& own,
                             const Runtime& runtime) {
  if (!options.aim.masks.empty())
    throw UsageError("a correlation attack is not given masks; use --order 2, or put the mask in --target");
  if (own.order == 2 && std::ranges::count(options.transforms, TransformKind::products, &Transform::kind) == 0)
    options.transforms.push_back({TransformKind::products});
  const auto find_leaks = [&](const ExaminedSet& some) {
    ProfileOptions aimed;
    take_aim(options.aim, aimed);
    return find_likely_leaks(aimed, some.traces(), some.key(), runtime);
  };
  const ExaminedSet set(input, options, find_leaks, runtime);
  const std::vector<Leakage> usual =
      options.aim.is_open() ? usual_leakages(set.traces(), input.reading.decrypt) : std::vector<Leakage>();
  if (!usual.empty()) options.aim.leakage = usual.front();
  CpaResult result = attack_with(set, options.aim, own, runtime);
  if (usual.size() > 1 && result.guess.confirmed != true && mean_lead(result) < clear_lead) {
    options.aim.leakage = usual.back();
    CpaResult last = attack_with(set, options.aim, own, runtime);
    const bool shows = std::ranges::any_of(last.bytes, &CpaResult::Byte::significant);
    if (last.guess.confirmed == true || (shows && mean_lead(last) > mean_lead(result))) result = std::move(last);
  }
  add_notes(result, set);
  return result;
}

}  // namespace sidelight
