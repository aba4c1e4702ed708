#pragma once

#include "sidelight/leakage/statistics/snr.hpp"
#include "sidelight/workflow/portfolio/options.hpp"

namespace sidelight {

// Gives the SNRs from which points of interest are taken.
using LeakFinder = std::function<std::vector<Snr>(const TraceSet&)>;

// Under the usual models, and under the other Hamming models of the search where those show a leak.
std::vector<Snr> find_likely_leaks(const ProfileOptions& options, const TraceSet& traces,
                                   std::span<const std::uint8_t> key, const Runtime& runtime);

Transforms fitted_transforms(Transforms transforms, const TraceSet& traces, const LeakFinder& find_leaks,
                             const Runtime& runtime);
// The transforms of the options, fitted on traces whose key is known. Points of interest are those of the likely leaks.
Transforms fitted_transforms(const ProfileOptions& options, const TraceSet& traces, std::span<const std::uint8_t> key,
                             const Runtime& runtime);

// Transforms that align long traces if need be, and cut them to where the SNR shows a leak. Empty unless every byte, or
// every share, shows one: what does not may be masked, and lie anywhere.
Transforms find_windows(const ProfileOptions& options, const TraceSet& traces, std::span<const std::uint8_t> key,
                        const Runtime& runtime);

}  // namespace sidelight
