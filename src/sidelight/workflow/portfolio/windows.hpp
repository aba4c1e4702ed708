#pragma once

#include "sidelight/workflow/known_traces.hpp"
#include "sidelight/workflow/portfolio/options.hpp"

namespace sidelight {

// The transforms of the options, fitted on traces whose key is known. Points of interest are those of the likely leaks.
Transforms fitted_transforms(const ProfileOptions& options, const TraceSet& traces, std::span<const std::uint8_t> key,
                             const Runtime& runtime);

// Transforms that align long traces if need be, and cut them to where the SNR shows a leak. Empty unless every byte, or
// every share, shows one: what does not may be masked, and lie anywhere.
Transforms find_windows(const ProfileOptions& options, const TraceSet& traces, std::span<const std::uint8_t> key,
                        const Runtime& runtime);

}  // namespace sidelight
