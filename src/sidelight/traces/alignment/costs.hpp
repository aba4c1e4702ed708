#pragma once

#include <span>

namespace sidelight {

// costs[s] += Σ (trace[s + t] − piece[t])² over the piece.
void add_distances(const float* trace, std::span<const float> piece, std::span<float> costs);

// One step of Viterbi's algorithm over shifts: each cost gains that of the cheapest way to its shift. `before` may be
// read one place beyond each end. Returns the lowest cost.
float extend_paths(const float* before, float cost_of_step, float cost_by_jump, std::span<float> costs);

}  // namespace sidelight
