#pragma once

#include <Eigen/Core>

#include "sidelight/guard/views/residual.hpp"

namespace sidelight::guard {

// How unlike any benign trace of its victim a trace is, where it is least like one. The aligned trace is cut into
// segments, each of which reads only a few pixels and so varies in only a few directions.
//
// From benign traces alone, it is whatever their directions do not excuse. Attacks that change the whole input also
// show in which directions an input can move a trace at all, and the score is then focused on those.
struct Novelty {
  static constexpr std::size_t segment = 256;
  static constexpr std::size_t rank = 48;
  static constexpr std::size_t signs = 3;
  static constexpr std::size_t linked = 16;
  static constexpr std::size_t fewest_traces = 60;

  // For each segment, two measures of its distance from the mean.
  using Distances = Eigen::Array<float, 2, Eigen::Dynamic>;

  // The template's sample at which the first segment begins.
  std::size_t first = 0;
  // For each sample: the benign mean, and one over the deviation.
  std::vector<float> mean{};
  std::vector<float> scale{};
  // [segment][direction][sample], and the weight of the square along each direction.
  std::vector<std::int8_t> directions{};
  std::vector<float> weights{};
  // If focused, [segment][linked]: itself, then the segments most likely to read the same pixels.
  std::vector<std::uint32_t> links{};
  // The usual mean and deviation of each sign, of which a segment has three.
  std::vector<float> centre{};
  std::vector<float> spread{};
  // Puts a score on the scale of the detector's log-odds.
  double offset = 0;
  double slope = 1;

  std::size_t segments() const { return mean.size() / segment; }
  bool is_focused() const { return !links.empty(); }

  Eigen::Array2f distances_of(std::size_t index, const float* samples) const;
  // They are nearly normal for benign traces.
  Eigen::ArrayXf signs_of(const Distances& distances) const;
  double score(const Sight& sight) const;
};

}  // namespace sidelight::guard
