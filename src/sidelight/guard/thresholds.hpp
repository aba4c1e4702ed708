#pragma once

#include "sidelight/guard/detector.hpp"

namespace sidelight::guard {

// So many benign traces can vouch for a rate of false alarms.
std::size_t benign_needed(double rate);

// Learns what alarms and incidents are measured against, from benign traces that played no part in training.
void set_thresholds(Detector& detector, const TraceSet& benign, double rate, const Runtime& runtime);

}  // namespace sidelight::guard
