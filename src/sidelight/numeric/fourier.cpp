#include "sidelight/numeric/fourier.hpp"

#include <algorithm>
#include <unsupported/Eigen/FFT>

namespace sidelight {

struct Fourier::Plans {
  Eigen::FFT<float> transform;
};

Fourier::Fourier(std::size_t samples)
    : plans_(std::make_unique<Plans>()), values_(padded_length(samples)), product_(length() / 2 + 1) {
  plans_->transform.SetFlag(Eigen::FFT<float>::HalfSpectrum);
  plans_->transform.SetFlag(Eigen::FFT<float>::Unscaled);
}

Fourier::Fourier(Fourier&&) noexcept = default;
Fourier& Fourier::operator=(Fourier&&) noexcept = default;
Fourier::~Fourier() = default;

// Eigen has special code for real values if the length is a multiple of 4, and for the factors 2, 3 and 5.
std::size_t Fourier::padded_length(std::size_t samples) {
  for (std::size_t quarter = (samples + 3) / 4;; ++quarter) {
    std::size_t rest = quarter;
    for (const std::size_t factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return 4 * quarter;
  }
}

Spectrum Fourier::forward(std::span<const float> values) {
  std::fill(std::ranges::copy(values, values_.begin()).out, values_.end(), 0.0F);
  Spectrum spectrum(product_.size());
  plans_->transform.fwd(spectrum.data(), values_.data(), std::ssize(values_));
  return spectrum;
}

std::span<const float> Fourier::inverse_of_product(const Spectrum& first, const Spectrum& second) {
  std::ranges::transform(first, second, product_.begin(), std::multiplies());
  plans_->transform.inv(values_.data(), product_.data(), std::ssize(values_));
  return values_;
}

}  // namespace sidelight
