#pragma once

#include "sidelight/guard/views/residual.hpp"

namespace sidelight::guard {

// How unlike any benign trace of its victim a trace is, where it is least like one. It learns from benign traces alone.
// The aligned trace is cut into segments, each of which reads only a few pixels and so varies in only a few directions.
struct Novelty {
  static constexpr std::size_t segment = 256;
  static constexpr std::size_t rank = 48;
  static constexpr std::size_t signs = 3;
  static constexpr std::size_t fewest_traces = 60;

  // The template's sample at which the first segment begins.
  std::size_t first = 0;
  // For each sample: the benign mean, and one over the deviation.
  std::vector<float> mean{};
  std::vector<float> scale{};
  // [segment][direction][sample], and how much of the square along each direction is to be expected.
  std::vector<std::int8_t> directions{};
  std::vector<float> excuses{};
  // The usual mean and deviation of each sign, of which a segment has three.
  std::vector<float> centre{};
  std::vector<float> spread{};
  // Puts a score on the scale of the detector's log-odds.
  double offset = 0;
  double slope = 1;

  std::size_t segments() const { return mean.size() / segment; }
  double score(const Sight& sight) const;

  // So many of them fit in memory.
  static std::size_t most_traces(std::size_t samples);
  // Absent if the traces are too few or too short.
  static std::optional<Novelty> fit(const Residual::Source& traces, std::size_t count, std::size_t samples,
                                    std::uint64_t seed, int threads);
};

}  // namespace sidelight::guard
