#pragma once

#include <Eigen/Core>
#include <span>

namespace sidelight {

inline float squared_distance(std::span<const float> first, std::span<const float> second) {
  return (Eigen::VectorXf::Map(first.data(), std::ssize(first)) -
          Eigen::VectorXf::Map(second.data(), std::ssize(second)))
      .squaredNorm();
}

}  // namespace sidelight
