#pragma once

#include <Eigen/Core>
#include <vector>

#include "sidelight/numeric/fourier.hpp"
#include "sidelight/traces/transforms/transform.hpp"

// Filters that delay nothing. Beyond its ends, a trace is taken to be its mirror image.
namespace sidelight {

// The sample that stands for one at any place.
std::ptrdiff_t mirrored(std::ptrdiff_t at, std::ptrdiff_t samples);

// A windowed sinc, or a moving mean. They are odd in number.
std::vector<float> filter_taps(const Transform& transform);

// Applies those through the Fourier transform. One thread may use it.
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

  // For one sample of the result: the first place that it weighs, and the weights from there on.
  std::pair<std::ptrdiff_t, std::span<const double>> taps_for(std::size_t sample) const;
  void apply(std::span<const double> trace, std::span<double> out) const;

 private:
  double ratio_;
  std::ptrdiff_t reach_;
  // [phase between two samples][tap]
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> weights_;
};

}  // namespace sidelight
