#pragma once

#include "sidelight/workflow/guard/labelled_traces.hpp"

namespace sidelight {

// Places in the file, each list in rising order. Traces for a later test are in none.
struct Division {
  std::vector<std::uint32_t> training;
  std::vector<std::uint32_t> validation;
  // Benign traces, from which the alarm threshold comes.
  std::vector<std::uint32_t> threshold;
};

struct DivisionOptions {
  double test_share;
  // Among the labels, if there is a benign one.
  std::optional<std::uint32_t> benign;
  // Wanted for the threshold, and given up to half of all benign traces.
  std::size_t benign_wanted;
  std::uint64_t seed;
};

// Deals out the chosen traces so that each part has its share of every class and victim. Traces with one source, and
// copies of one trace, stay together. `glances` has one for each chosen trace, and flat ones are not dealt.
Division divide(const LabelledTraces& data, std::span<const Glance> glances, const DivisionOptions& options);

}  // namespace sidelight
