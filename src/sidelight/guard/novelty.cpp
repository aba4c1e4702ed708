#include "sidelight/guard/novelty.hpp"

#include <cmath>

#include "sidelight/guard/views/kernels.hpp"

namespace sidelight::guard {

// Squared distances: the whole, and the part along the directions.
Eigen::Array2f Novelty::distances_of(std::size_t index, const float* samples) const {
  using Segment = Eigen::Array<float, 1, segment>;
  const Segment values =
      (Segment::Map(samples) - Segment::Map(&mean[index * segment])) * Segment::Map(&scale[index * segment]);
  const auto own_weights = Eigen::Array<float, rank, 1>::Map(&weights[index * rank]);
  // Most segments have only a few directions, and those come first.
  const std::size_t used = (own_weights > 0).count();
  Eigen::Array<float, rank, 1> along = Eigen::Array<float, rank, 1>::Zero();
  weigh_by_rows({values.data(), segment}, std::span(directions).subspan(index * rank * segment, used * segment),
                {along.data(), used});
  return {values.square().sum(), (along.square() * own_weights).sum()};
}

// A trigger of a few pixels shows in a few segments, and another kind of image in many.
Eigen::ArrayXf Novelty::signs_of(const Distances& distances) const {
  const auto cube_root = [](float square) { return std::cbrt(square); };
  const Eigen::Index count = distances.cols();
  Eigen::ArrayXf all(signs * count);
  if (is_focused()) {
    for (Eigen::Index at = 0; at < count; ++at) {
      const auto group = [&](std::size_t size) { return distances(1, std::span(&links[at * linked], size)).sum(); };
      all.segment<signs>(signs * at) << group(1), group(4), group(linked);
    }
    return all.unaryExpr(cube_root);
  }
  const Eigen::ArrayXf whole = distances.row(0).unaryExpr(cube_root);
  const Eigen::ArrayXf unexcused = (distances.row(0) - distances.row(1)).unaryExpr(cube_root);
  for (Eigen::Index at = 0; at < count; ++at) {
    const auto run = [&](const Eigen::ArrayXf& values, Eigen::Index length) {
      return values.segment(at, std::min(length, count - at)).sum();
    };
    all.segment<signs>(signs * at) << unexcused[at], run(unexcused, 3), run(whole, 16);
  }
  return all;
}

// A segment that the shift has moved out of the trace is taken to be as usual.
double Novelty::score(const Sight& sight) const {
  Distances distances(2, segments());
  for (std::size_t index = 0; index < segments(); ++index) {
    const std::ptrdiff_t at = first + index * segment + sight.shift;
    if (at >= 0 && at + segment <= sight.clean.size()) {
      distances.col(index) = distances_of(index, &sight.clean[at]);
    } else {
      const float usual = std::pow(centre[signs * index], 3.0F);
      distances.col(index) << usual, is_focused() ? usual : 0;
    }
  }
  const auto array = [](const std::vector<float>& values) {
    return Eigen::ArrayXf::Map(values.data(), std::ssize(values));
  };
  const Eigen::ArrayXf excess = (signs_of(distances) - array(centre)) / array(spread);
  return offset + slope * std::log1p(excess.allFinite() ? std::max(excess.maxCoeff(), 0.0F) : 1e9);
}

}  // namespace sidelight::guard
