#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/guard/views/sight.hpp"

namespace sidelight::guard {

// A trace's level, skew and power in each octave, from the moment at which activity starts. The spans grow with the
// time since then, because whatever the victim, its first layer comes first and says most about the input. It needs no
// template, and so serves victims that were never enrolled.
struct Envelope {
  // The samples from which each measure is taken; a power of two.
  std::size_t block;
  // Ends of the spans, in blocks from the start of activity. The first few reach back to the beginning.
  std::vector<std::ptrdiff_t> edges;
  // The deviation of the samples, and that of the log of a block's power, at the idle beginning of a trace.
  double noise = 1;
  double flicker = 1;

  static Envelope for_length(std::size_t samples);
  static Envelope fit(const TraceSet& traces, std::size_t ripple, const Runtime& runtime);

  nn::Shape shape() const;
  void look(const Sight& sight, std::span<float> out) const;
  void attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const;
};

}  // namespace sidelight::guard
