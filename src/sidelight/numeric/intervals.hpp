#pragma once

#include <span>

namespace sidelight {

// A value with its 95% confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Wilson's score interval for a proportion, from a number of trials that need not be whole. `correction` widens it at
// each end; 1 / (2 trials) is the continuity correction for counted successes.
Estimate wilson_interval(double proportion, double trials, double correction);

// Student's interval for the mean of at least two independent values.
Estimate mean_interval(std::span<const double> values);

// The probability that Student's t exceeds `t`.
double student_tail(double t, double degrees_of_freedom);

}  // namespace sidelight
