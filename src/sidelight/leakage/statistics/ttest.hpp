#pragma once

#include "sidelight/leakage/statistics/bands.hpp"
#include "sidelight/traces/standardisation.hpp"

namespace sidelight {

inline constexpr std::size_t max_test_order = 3;

// The first few moments of each sample. Powers are taken about an origin near the mean, in floats over a few dozen
// traces and in doubles beyond that.
class PowerSums {
 public:
  // The origin and scale come from a few of the traces to come. `powers` is 2, 4 or 6.
  PowerSums(const Rows& some, std::size_t powers);

  // To merge with others elsewhere, and for nothing else.
  std::vector<double> state() const;
  PowerSums(std::span<const double> state, std::size_t powers);

  void add(const Rows& rows, std::span<const std::uint32_t> chosen);
  void merge(const PowerSums& other);

  std::size_t traces() const { return traces_; }
  // The mean, at place 1, and the central moments, each over the number of traces.
  std::array<double, 2 * max_test_order + 1> moments(std::size_t sample) const;

 private:
  using Powers = std::array<double, 2 * max_test_order + 1>;
  // The sums of the powers of sample − about.
  Powers sums_about(std::size_t sample, double about) const;

  std::size_t powers_;
  std::size_t padded_;
  std::size_t traces_ = 0;
  Standardisation units_;
  // Those units as the kernel takes them, or none where the traces come to it in them already.
  std::vector<float> origin_;
  std::vector<float> scale_;
  std::vector<double> sums_;
};

// Welch's t between two groups of traces, after Schneider and Moradi (2015): of the samples at order 1, of their
// centred squares at 2, and of their standardised cubes at 3.
struct TTest {
  struct Order {
    std::vector<float> t;
    // The samples that are significant.
    std::size_t beyond = 0;
    // The largest of those or, if there is none, of all.
    std::size_t peak = 0;
  };

  std::array<std::size_t, 2> traces{};
  double threshold = 0;
  std::vector<Order> orders{};
};

// The sums of each group. `second` says which traces are in the second.
std::vector<PowerSums> sum_groups(const Band& band, const std::vector<bool>& second, std::size_t orders, int threads);

// Each group needs two traces. `sum_elsewhere` may stand in for sum_groups().
TTest t_test(const TraceSet& traces, const std::vector<bool>& second, std::size_t orders, double false_alarms,
             const Runtime& runtime, const std::function<std::vector<PowerSums>(const Band&)>& sum_elsewhere = {});

}  // namespace sidelight
