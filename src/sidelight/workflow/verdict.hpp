#pragma once

#include <functional>
#include <span>

#include "sidelight/workflow/evaluation.hpp"

namespace sidelight {

// Profiles under wrong keys until each of these bytes, given by their places in the evaluation, has `count` of them in
// its control.
using ControlRunner = std::function<void(std::span<const std::size_t> places, std::size_t count)>;

// Sets each byte's finding, the verdict, and its words. All tests together raise a false alarm at most 5% of the time.
// Without `run_control`, a byte that is due the one-key control counts only if its predictor has passed one before.
void reach_verdict(Evaluation& evaluation, const ControlRunner& run_control = {});

}  // namespace sidelight
