#pragma once

#include <hwy/aligned_allocator.h>

#include <cstdint>
#include <span>
#include <vector>

#include "sidelight/traces/trace_stream.hpp"

namespace sidelight {

// Gives each sample zero mean and unit variance over the traces on which it was fitted. It is affine and the same for
// every trace, so it cannot turn a masked leak into a first-order one.
class Standardisation {
 public:
  // A constant sample gets a scale of zero.
  static Standardisation fit(TraceStream& traces, const Runtime& runtime);
  // Multiplies every sample by the same number.
  static Standardisation scaling(std::size_t samples, double scale = 1) {
    return {std::vector<double>(samples, 0), std::vector<double>(samples, scale)};
  }
  Standardisation(std::vector<double> mean, std::vector<double> scale);

  std::size_t samples() const { return mean_.size(); }
  const std::vector<double>& mean() const { return mean_; }
  const std::vector<double>& scale() const { return scale_; }

  // Writes the chosen rows one after another as floats. With `halve`, each pair of samples is averaged, and an odd last
  // sample joins the last pair: most networks start so, and it costs nothing here.
  void apply(const Rows& rows, std::span<const std::uint32_t> chosen, bool halve, float* out) const;

 private:
  std::vector<double> mean_;
  std::vector<double> scale_;
  hwy::AlignedVector<float> narrow_mean_;
  hwy::AlignedVector<float> narrow_scale_;
};

// How far other traces lie from those of the fit: the root mean square, over samples, of the difference between the two
// means in standard deviations, less what chance alone gives.
double mean_shift(const Standardisation& fitted, TraceStream& others, const Runtime& runtime);

}  // namespace sidelight
