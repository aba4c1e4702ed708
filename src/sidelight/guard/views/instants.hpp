#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/guard/views/sight.hpp"

namespace sidelight::guard {

// The raw samples at which the classes differ most. It neither aligns nor cleans, so in a triggered capture it sees
// timing and phase, which the other views remove.
struct Instants {
  // In rising order.
  std::vector<std::uint32_t> samples;

  static Instants fit(const TraceSet& traces, std::span<const std::uint8_t> classes, const Runtime& runtime);

  nn::Shape shape() const { return {samples.size()}; }
  void look(const Sight& sight, std::span<float> out) const;
  void attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const;
};

}  // namespace sidelight::guard
