#pragma once

#include "sidelight/guard/judge_training.hpp"

namespace sidelight::guard {

// A trace's own row comes first, then one that is changed only as much as temperature might, and then the others.
inline constexpr std::size_t weakened_rows = 4;

// A view's features of each trace as it is, and as sensors further from the accelerator might have seen it: with less
// of the signal, which also comes more slowly, and as much noise.
Examples seen_weakened(const View& view, const Examples& traces, std::size_t ripple, const Template& pattern,
                       std::uint64_t seed, const Runtime& runtime);

// The first so many rows of each trace.
Examples mildest(const Examples& features, std::size_t rows);

}  // namespace sidelight::guard
