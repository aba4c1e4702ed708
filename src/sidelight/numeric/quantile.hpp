#pragma once

#include <algorithm>
#include <vector>

namespace sidelight {

// The value that has this share of the others below it. There must be at least one, and the share must be below 1.
template <typename T>
T quantile(std::vector<T> values, double share) {
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(share * values.size());
  std::ranges::nth_element(values, at);
  return *at;
}

}  // namespace sidelight
