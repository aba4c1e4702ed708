#include "sidelight/workflow/portfolio/windows.hpp"

#include "sidelight/leakage/statistics/bands.hpp"

#include "sidelight/traces/alignment/fitting.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/workflow/aim.hpp"

namespace sidelight {
namespace {

constexpr std::size_t long_trace = 10'000;
constexpr std::size_t peaks_for_target = 12;
// Neighbours hold the rest of a leak, and the noise to take off it.
constexpr std::size_t margin = 20;

void mark_peaks(Snr snr, std::vector<bool>& kept) {
  for (std::size_t peak = 0; peak < peaks_for_target && snr.leaks(); ++peak) {
    const std::size_t at = snr.peak;
    for (std::size_t sample = at - std::min(at, margin); sample < std::min(at + margin + 1, kept.size()); ++sample) {
      kept[sample] = true;
      snr.by_sample[sample] = 0;
    }
    snr.peak = std::ranges::max_element(snr.by_sample) - snr.by_sample.begin();
  }
}

}  // namespace

std::vector<Snr> find_likely_leaks(const ProfileOptions& options, const TraceSet& traces,
                                   std::span<const std::uint8_t> key, const Runtime& runtime) {
  std::vector<Formula> formulas = likely_leaks(options, traces).formulas;
  const std::ptrdiff_t usual = std::ssize(formulas);
  std::ranges::move(other_weights(options, traces).formulas, std::back_inserter(formulas));
  std::vector<Snr> measured = measure_snr(traces, formulas, key, runtime);
  measured.erase(std::remove_if(measured.begin() + usual, measured.end(), std::not_fn(&Snr::leaks)), measured.end());
  return measured;
}

Transforms fitted_transforms(Transforms transforms, const TraceSet& traces, const LeakFinder& find_leaks,
                             const Runtime& runtime) {
  const auto choose = [&](const TraceSet& own, std::size_t count) {
    std::vector<Snr> measured = find_leaks(own);
    // A round that does not leak would spend half of the points on noise.
    if (std::ranges::any_of(measured, &Snr::leaks))
      std::erase_if(measured, [](const Snr& snr) { return !snr.leaks(); });
    return strongest_samples(measured, count);
  };
  fit_transforms(transforms, traces, choose, runtime);
  return transforms;
}

Transforms fitted_transforms(const ProfileOptions& options, const TraceSet& traces, std::span<const std::uint8_t> key,
                             const Runtime& runtime) {
  const auto find_leaks = [&](const TraceSet& own) { return find_likely_leaks(options, own, key, runtime); };
  return fitted_transforms(options.transforms, traces, find_leaks, runtime);
}

Transforms find_windows(const ProfileOptions& options, const TraceSet& traces, std::span<const std::uint8_t> key,
                        const Runtime& runtime) {
  if (traces.samples() <= long_trace || traces.samples() > max_tested_samples || !options.transforms.empty() ||
      options.lone_network())
    return {};
  Transforms transforms;
  TraceStream some(spread_sample(traces, 100), runtime.memory, runtime);
  if (auto fitted = fit_alignment(traces, Standardisation::fit(some, runtime), runtime)) {
    transforms.push_back({.kind = fitted->alignment.elastic ? TransformKind::elastic : TransformKind::align,
                          .samples = traces.samples(),
                          .alignment = std::move(fitted->alignment)});
  }
  const AimedFormulas aimed = likely_leaks(options, traces);
  const TraceSet aligned = transformed(transforms, traces);
  const std::vector<Snr> measured = measure_snr(aligned, aimed.formulas, key, runtime);
  std::vector<bool> kept(traces.samples());
  for (std::size_t i = 0; i < measured.size(); ++i) {
    bool shown = measured[i].leaks();
    for (std::size_t other = 0; options.shares.empty() && other < measured.size(); ++other)
      shown |= aimed.bytes[other] == aimed.bytes[i] && measured[other].leaks();
    if (!shown) return {};
    mark_peaks(measured[i], kept);
  }
  // Bits that leak with opposite signs leave their weight alone.
  if (const AimedFormulas bits = likely_bits(options, traces); !bits.formulas.empty()) {
    for (Snr& snr : measure_snr(aligned, bits.formulas, key, runtime)) mark_peaks(std::move(snr), kept);
  }
  Transform& window = transforms.emplace_back(Transform{.kind = TransformKind::window, .samples = traces.samples()});
  for (std::size_t sample = 0; sample < kept.size(); ++sample) {
    if (kept[sample] && (sample == 0 || !kept[sample - 1])) window.ranges.push_back({sample, 0});
    if (kept[sample]) ++window.ranges.back().count;
  }
  return transforms;
}

}  // namespace sidelight
