#include "sidelight/workflow/classical/snr.hpp"

#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/traces/categories.hpp"
#include "sidelight/workflow/classical/passes.hpp"

namespace sidelight {
namespace {

SnrResult by_formulas(const ExaminedSet& set, const Aim& aim, const Runtime& runtime) {
  const AimedFormulas aimed = formulas_of(aim);
  std::vector<Snr> measured = snr_pass(set, aim, runtime);
  SnrResult result{set.record(), {}};
  for (std::size_t i = 0; i < measured.size(); ++i)
    result.targets.push_back({aimed.names[i], aimed.bytes[i], std::move(measured[i])});
  return result;
}

SnrResult by_labels(const ExaminedSet& set, const Categories& labels, const Runtime& runtime) {
  const TraceSet& traces = set.traces();
  if (labels.names.size() > 256)
    throw Error(traces.file(), fmt::format("has {} different labels; an SNR needs at most 256 classes",
                                           with_commas(labels.names.size())));
  std::vector<std::uint8_t> classes(traces.size());
  for (std::size_t i = 0; i < classes.size(); ++i) classes[i] = labels.of_trace[traces.position(i)];
  Snr snr = snr_pass(set, classes, runtime);
  return {set.record(), {{"label", std::nullopt, std::move(snr)}}};
}

SnrResult measure(const ExaminedSet& set, const TraceInput& input, Aim aim, const Runtime& runtime) {
  const TraceSet& traces = set.traces();
  const bool has_texts = traces.fields().contains("plaintext") || traces.fields().contains("ciphertext");
  if (aim.is_open() && (input.reading.side_files.contains("label") || !has_texts)) {
    if (const std::optional<Categories> labels = read_categories(traces.whole(), label_names))
      return by_labels(set, *labels, runtime);
  }
  const std::vector<Leakage> usual = usual_leakages(traces, input.reading.decrypt);
  // Under one key, the value of an S-box parts the traces just as its byte of the text does.
  if (!set.has_key() && aim.targets.empty() && aim.masks.empty() && (!aim.leakage || is_identity(*aim.leakage))) {
    aim.targets = {round_of(aim.leakage.value_or(usual.front())) == Round::first ? "plaintext[i]" : "ciphertext[i]"};
    SnrResult result = by_formulas(set, aim, runtime);
    result.set.notes.emplace_back(
        "Without the key, the classes are the bytes of the text, which show where it is handled as well as its S-box.");
    return result;
  }
  if (!aim.is_open()) return by_formulas(set, aim, runtime);
  aim.leakage = usual.front();
  SnrResult first = by_formulas(set, aim, runtime);
  if (usual.size() == 1 || 2 * first.leaking() > first.targets.size()) return first;
  aim.leakage = usual.back();
  SnrResult last = by_formulas(set, aim, runtime);
  return last.leaking() > first.leaking() ? last : first;
}

}  // namespace

SnrResult signal_to_noise(const TraceInput& input, const TestOptions& options, const Runtime& runtime) {
  const auto find_leaks = [&](const ExaminedSet& some) {
    std::vector<Snr> measured;
    for (SnrResult::Target& target : measure(some, input, options.aim, runtime).targets)
      measured.push_back(std::move(target.snr));
    return measured;
  };
  const ExaminedSet set(input, options, find_leaks, runtime);
  SnrResult result = measure(set, input, options.aim, runtime);
  for (const SnrResult::Target& target : result.targets) {
    if (target.snr.classes < set.traces().size()) continue;
    throw Error(set.traces().file(), fmt::format("has only one trace in each class of {}, which shows no noise; use "
                                                 "more traces, or fewer classes",
                                                 target.name));
  }
  if (std::ranges::any_of(result.targets, [](const SnrResult::Target& target) { return target.snr.classes == 1; }))
    result.set.notes.emplace_back(
        "A target with one class is the same for every trace, so nothing can be measured for it.");
  return result;
}

}  // namespace sidelight
