#include "sidelight/numeric/fourier.hpp"

#include <numbers>

#include "support/fixtures.hpp"

namespace sidelight {
namespace {

// Between them they have every radix, and columns that do not fill a vector.
constexpr std::array<std::size_t, 7> lengths{8, 33, 96, 150, 700, 4001, 9600};

TEST(Fourier, AgreesWithTheDefinition) {
  for (const std::size_t samples : lengths) {
    const std::vector<float> values = test::normal_numbers(samples, 1);
    Fourier fourier(samples);
    const Spectrum spectrum = fourier.forward(values);
    ASSERT_EQ(spectrum.size(), fourier.length() / 2 + 1);
    for (std::size_t k = 0; k < spectrum.size(); k += k + 40 < spectrum.size() ? 1 + k / 20 : 1) {
      std::complex<double> sum;
      for (std::size_t i = 0; i < samples; ++i)
        sum += double{values[i]} * std::polar(1.0, -2 * std::numbers::pi * k * i / fourier.length());
      ASSERT_LT(std::abs(std::complex<double>(spectrum[k]) - sum), 1e-5 * std::sqrt(samples)) << samples << " at " << k;
    }
  }
}

TEST(Fourier, AProductOfSpectraIsACircularConvolution) {
  for (const std::size_t samples : lengths) {
    Fourier fourier(samples);
    const std::size_t length = fourier.length();
    const std::vector<float> values = test::normal_numbers(length, 2);
    const Spectrum taps = fourier.forward(std::array{2.0F, 0.0F, 0.0F, -1.0F});
    const std::span<const float> out = fourier.inverse_of_product(fourier.forward(values), taps);
    for (std::size_t i = 0; i < length; ++i)
      ASSERT_NEAR(out[i] / length, 2 * values[i] - values[(i + length - 3) % length], 1e-5) << samples << " at " << i;
  }
}

}  // namespace
}  // namespace sidelight
