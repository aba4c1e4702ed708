#pragma once

#include <span>
#include <vector>

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/numeric/intervals.hpp"

// Measures of whether a model has found anything. Each takes scores under the key likelihood.
namespace sidelight {

// In bits for each trace: the mean of log₂ q(l | x) / p(l) over the true labels. It is a lower bound on the mutual
// information, and is negative for a model that is surer than it should be.
Estimate perceived_information(const KeyScores& scores, std::span<const std::uint8_t> labels);

// How far a key's total lies above the mean of the other 255, in their standard deviations. If the traces say nothing
// of the key it is one candidate like the others, and this follows Student's t. It refines the rank, whose best value
// has a probability of 1/256 and so could never pass a test that 16 bytes share.
double key_lead(std::uint8_t key, const KeyTotals& totals);

// The probability of leads that add up to this much, for bytes that leak nothing.
double lead_p_value(std::span<const double> leads);

// The probability of this much information and contrast from traces that hold none. It finds a leak where repeated
// texts spread the wrong keys' totals and so shrink the lead.
double information_p_value(const Estimate& information, double contrast, std::size_t traces);

// How much better a model scores the labels given than shuffled ones, in standard errors. Unlike the lead it keeps
// growing with the strength of a leak, and unlike perceived information it does not punish overconfidence.
double contrast(const KeyScores& scores, std::span<const std::uint8_t> labels);

// The wrong keys whose totals lie farthest from the mean, farthest first. A device that leaks only its text looks most
// like a leak under these.
std::vector<std::uint8_t> closest_rivals(std::uint8_t key, const KeyTotals& totals, std::size_t count);

// One byte's contrast for a model profiled under the true key, and for models profiled under at least two wrong ones.
struct Control {
  double true_key = 0;
  std::vector<double> wrong_keys;
};

// The probability that true keys do this much better in sum, if they are keys like the wrong ones.
double control_p_value(std::span<const Control> controls);

}  // namespace sidelight
