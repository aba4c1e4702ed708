#pragma once

#include <Eigen/Core>
#include <vector>

#include "sidelight/numeric/fourier.hpp"
#include "sidelight/traces/transforms/transform.hpp"

// Filters that delay nothing. Beyond its ends, a trace is taken to be its mirror image.
namespace sidelight {

// A windowed sinc, or a moving mean, applied through the Fourier transform. One thread may use it.
class Filter {
 public:
  explicit Filter(const Transform& transform);

  void apply(std::span<double> trace);

 private:
  std::vector<float> taps_;
  double gain_;
  std::vector<float> extended_;
  Fourier fourier_;
  Spectrum response_;
};

// Band-limited interpolation. Sample j of the result lies at j / ratio.
class Resampler {
 public:
  explicit Resampler(const Transform& transform);

  void apply(std::span<const double> trace, std::span<double> out) const;

 private:
  double ratio_;
  std::ptrdiff_t reach_;
  // [phase between two samples][tap]
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> weights_;
};

}  // namespace sidelight
