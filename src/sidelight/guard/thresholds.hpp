#pragma once

#include "sidelight/guard/detector.hpp"

namespace sidelight::guard {

// So many benign traces can vouch for a rate of false alarms.
std::size_t benign_needed(double rate);

// Learns what is usual on this board: the sensor's baseline from all the traces, and novelty from the benign ones.
void fit_surroundings(Detector& detector, const TraceSet& traces, const TraceSet& benign, const Sampling& sampling,
                      bool one_victim, std::uint64_t seed, const Runtime& runtime);

// Learns what alarms and incidents are measured against, from benign traces that played no part in training.
void set_thresholds(Detector& detector, const TraceSet& benign, double rate, const Runtime& runtime);

}  // namespace sidelight::guard
