#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/guard/views/sight.hpp"

namespace sidelight::guard {

// How often each of many small shapes occurs anywhere in a trace, after MiniRocket (Dempster, Schmidt and Webb, 2021):
// the share of positions at which a fixed filter exceeds a threshold. Half of the thresholds scale with the trace, so
// that shape and size are both seen, and zeros that pad its end are not counted. It needs few traces to learn from.
struct Shapes {
  static constexpr std::size_t filters = 84;
  static constexpr std::size_t levels = 12;

  // The filters run over means of so many samples.
  std::size_t block;
  std::vector<std::uint32_t> dilations;
  // [dilation][filter][level]
  std::vector<float> thresholds;

  // Each threshold is a random quantile of its filter's output on a random trace.
  static Shapes fit(const TraceSet& traces, std::uint64_t seed, const Runtime& runtime);

  // Each share, and its log-odds.
  nn::Shape shape() const { return {1, 2 * thresholds.size()}; }
  void look(const Sight& sight, std::span<float> out) const;
  void attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const;
};

}  // namespace sidelight::guard
