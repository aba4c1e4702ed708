#pragma once

#include <span>

namespace sidelight {

// A value with its 95% confidence interval.
struct Estimate {
  double value = 0;
  double low = 0;
  double high = 0;
};

// Wilson's score interval for a proportion, from a number of trials that need not be whole.
Estimate wilson_interval(double proportion, double trials);

// Turns an interval for how often something happens in draws from one finite set into an interval for fresh data. The
// event must depend on sums over the items drawn, which are the share f of the set.
//
// Such sums are nearly normal. The set's own luck is the share f of their variance, and the draws see only the rest, so
// for one sum and a threshold the truth lies at √(1 − f) × probit(rate) ± 1.96 √f on the probit scale. With several
// sums the spread is no larger, but the centre moves less, so the factor is used only where it widens the interval.
Estimate widen_for_overlap(const Estimate& within_set, double share_drawn);

// Student's interval for the mean of at least two independent values.
Estimate mean_interval(std::span<const double> values);

// The probability that Student's t exceeds `t`.
double student_tail(double t, double degrees_of_freedom);
// The value that it exceeds with this probability.
double student_point(double tail, double degrees_of_freedom);

// The same for Fisher's F.
double fisher_point(double tail, double numerator_freedom, double denominator_freedom);

}  // namespace sidelight
