#pragma once

#include "sidelight/guard/judge_training.hpp"

namespace sidelight::guard {

// So many benign traces can vouch for a rate of false alarms.
std::size_t benign_needed(double rate);

// Learns what is usual on this board: the sensor's baseline, and novelty.
void fit_surroundings(Detector& detector, const Examples& examples, const Sampling& sampling, std::uint64_t seed,
                      const Runtime& runtime);

// Learns what alarms and incidents are measured against, from benign traces that played no part in training.
void set_thresholds(Detector& detector, const TraceSet& benign, double rate, const Runtime& runtime);

}  // namespace sidelight::guard
