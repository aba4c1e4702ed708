#pragma once

#include <algorithm>
#include <cmath>

namespace sidelight {

// How much a model finds on traces that it did not learn from. Both are negative if it points the wrong way.
struct Strength {
  // For each trace.
  double bits = 0;
  // In standard errors.
  double significance = 0;

  // For a normal value that has this correlation with the label.
  static Strength of_correlation(double correlation, std::size_t traces) {
    const double bits = -std::log2(1 - std::min(correlation * correlation, 0.9999)) / 2;
    return {std::copysign(bits, correlation), correlation * std::sqrt(traces)};
  }
};

}  // namespace sidelight
