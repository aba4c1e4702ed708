#include "sidelight/numeric/intervals.hpp"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "sidelight/numeric/moments.hpp"

namespace sidelight {

Estimate wilson_interval(double proportion, double trials, double correction) {
  constexpr double z = 1.959963984540054;  // the normal distribution's 97.5% point
  const auto bound = [&](double p, double side) {
    p = std::clamp(p + side * correction, 0.0, 1.0);
    const double spread = z * std::sqrt(p * (1 - p) / trials + z * z / (4 * trials * trials));
    return (p + z * z / (2 * trials) + side * spread) / (1 + z * z / trials);
  };
  return {proportion, std::clamp(bound(proportion, -1), 0.0, proportion), std::clamp(bound(proportion, 1), proportion, 1.0)};
}

Estimate mean_interval(std::span<const double> values) {
  const auto [mean, variance] = sample_moments(values);
  const auto count = static_cast<double>(values.size());
  const double margin = boost::math::quantile(boost::math::students_t(count - 1), 0.975) * std::sqrt(variance / count);
  return {mean, mean - margin, mean + margin};
}

double student_tail(double t, double degrees_of_freedom) {
  return boost::math::cdf(boost::math::complement(boost::math::students_t(degrees_of_freedom), t));
}

}  // namespace sidelight
