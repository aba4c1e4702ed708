#include "sidelight/numeric/intervals.hpp"

#include <algorithm>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "sidelight/numeric/moments.hpp"

namespace sidelight {
namespace {

// The normal distribution's 97.5% point.
constexpr double z95 = 1.959963984540054;

// Curves have thousands of points, and Boost would compute each in long double.
using Normal =
    boost::math::normal_distribution<double,
                                     boost::math::policies::policy<boost::math::policies::promote_double<false>>>;

}  // namespace

Estimate wilson_interval(double proportion, double trials) {
  const double weight = z95 * z95 / trials;
  const double centre = (proportion + weight / 2) / (1 + weight);
  const double margin = std::sqrt(weight * proportion * (1 - proportion) + weight * weight / 4) / (1 + weight);
  return {proportion, std::clamp(centre - margin, 0.0, proportion), std::clamp(centre + margin, proportion, 1.0)};
}

Estimate widen_for_overlap(const Estimate& within_set, double share_drawn) {
  const auto widen = [&](double rate, double side) {
    if (rate <= 0 || rate >= 1) return rate;
    const double outward = side * quantile(Normal(), rate);
    return cdf(Normal(),
               side * (std::max(outward, std::sqrt(1 - share_drawn) * outward) + z95 * std::sqrt(share_drawn)));
  };
  return {within_set.value, std::min(widen(within_set.low, -1), within_set.value),
          std::max(widen(within_set.high, 1), within_set.value)};
}

Estimate mean_interval(std::span<const double> values) {
  const auto [mean, variance] = sample_moments(values);
  const auto count = static_cast<double>(values.size());
  const double margin = boost::math::quantile(boost::math::students_t{count - 1}, 0.975) * std::sqrt(variance / count);
  return {mean, mean - margin, mean + margin};
}

double student_point(double tail, double degrees_of_freedom) {
  return quantile(complement(boost::math::students_t{degrees_of_freedom}, tail));
}

double student_tail(double t, double degrees_of_freedom) {
  return cdf(complement(boost::math::students_t{degrees_of_freedom}, t));
}

double fisher_point(double tail, double numerator_freedom, double denominator_freedom) {
  return quantile(complement(boost::math::fisher_f(numerator_freedom, denominator_freedom), tail));
}

}  // namespace sidelight
