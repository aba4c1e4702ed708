#pragma once

#include <optional>

#include "sidelight/leakage/features.hpp"
#include "sidelight/workflow/training_set.hpp"

namespace sidelight {

// The profiling traces, as they were recorded or after an alignment.
class Frame {
 public:
  Frame(const TraceSet& traces, bool aligned, std::uint64_t seed, const Runtime& runtime)
      : samples_(training_data(traces, runtime), runtime), aligned_(aligned), seed_(seed) {}

  bool aligned() const { return aligned_; }
  Features& samples() { return samples_; }
  Features& components() { return components_ ? *components_ : components_.emplace(samples_.components(128, seed_)); }
  // Null if the samples need no quieting.
  Features* quieted() {
    if (!quieted_) quieted_.emplace(samples_.quieted(components()));
    return *quieted_ ? &**quieted_ : nullptr;
  }

 private:
  Features samples_;
  std::optional<Features> components_;
  std::optional<std::optional<Features>> quieted_;
  bool aligned_;
  std::uint64_t seed_;
};

}  // namespace sidelight
