#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sidelight/numeric/intervals.hpp"

// How well classes were told apart, and attacks from benign traces.
namespace sidelight::guard {

class Confusion {
 public:
  explicit Confusion(std::vector<std::string> classes);

  void add(std::size_t truth, std::size_t predicted) { ++counts_[truth][predicted]; }

  const std::vector<std::string>& classes() const { return classes_; }
  // [true class][predicted class]
  const std::vector<std::vector<std::size_t>>& counts() const { return counts_; }
  std::size_t traces() const;
  std::size_t traces(std::size_t truth) const;

  Estimate accuracy() const;
  // Absent for a class with no traces.
  std::optional<double> recall(std::size_t truth) const;
  // The mean recall of the classes that have traces.
  double balanced_accuracy() const;
  // The same with adversarial and extraction as one class. Absent unless the classes are UniGuard's.
  std::optional<double> merged_balanced_accuracy(std::size_t benign) const;

 private:
  std::vector<std::string> classes_;
  std::vector<std::vector<std::size_t>> counts_;
};

// Detection against false alarms, as a threshold falls through the scores.
struct Roc {
  // Its corners, from (0, 0) to (1, 1). Tied scores make a slope.
  std::vector<double> false_alarms;
  std::vector<double> detection;

  // Both must be sorted, highest first, and neither may be empty.
  Roc(std::span<const double> benign, std::span<const double> attacks);

  double area() const;
  // The most detection that any threshold gives with no more false alarms than this.
  double detection_at(double false_alarm_rate) const;
};

}  // namespace sidelight::guard
