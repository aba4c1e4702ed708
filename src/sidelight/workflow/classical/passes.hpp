#pragma once

#include "sidelight/leakage/statistics/cpa.hpp"
#include "sidelight/leakage/statistics/ttest.hpp"
#include "sidelight/workflow/classical/examined_set.hpp"

// The pass that each test makes over its traces, here or on the runtime's cluster.
//
// The sums of an SNR or a CPA can outweigh the traces, so a job takes a band of samples and sends back only what it
// solved. Those of a t-test are small, so a job takes a stretch of traces, and its sums are merged.
namespace sidelight {

std::vector<Snr> snr_pass(const ExaminedSet& set, const Aim& aim, const Runtime& runtime);
Snr snr_pass(const ExaminedSet& set, const std::vector<std::uint8_t>& labels, const Runtime& runtime);
std::vector<Correlations> cpa_pass(const ExaminedSet& set, const Aim& aim, const std::vector<std::size_t>& counts,
                                   const Runtime& runtime);
TTest ttest_pass(const ExaminedSet& set, const std::vector<bool>& second, std::size_t orders, double false_alarms,
                 const Runtime& runtime);

// One job of those, on a worker.
Json run_pass(const Json& job, const Runtime& runtime);

}  // namespace sidelight
