#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

namespace sidelight {

// Frequencies from zero to half the rate of sampling.
using Spectrum = std::vector<std::complex<float>>;

// The discrete Fourier transform of real values, padded with zeros to a length that is quick. One thread may use it.
class Fourier {
 public:
  explicit Fourier(std::size_t samples);
  Fourier(Fourier&&) noexcept;
  Fourier& operator=(Fourier&&) noexcept;
  ~Fourier();

  static std::size_t padded_length(std::size_t samples);
  std::size_t length() const { return values_.size(); }

  Spectrum forward(std::span<const float> values);
  // The values whose spectrum is the product of these two, times length(). They hold until the next call.
  std::span<const float> inverse_of_product(const Spectrum& first, const Spectrum& second);

 private:
  struct Plans;
  std::unique_ptr<Plans> plans_;
  std::vector<float> values_;
};

}  // namespace sidelight
