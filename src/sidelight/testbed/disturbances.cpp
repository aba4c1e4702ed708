#include "sidelight/testbed/disturbances.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "sidelight/core/parallel.hpp"

namespace sidelight::testbed {

Pixels blur(Image image, nn::Shape shape, Random& random) {
  constexpr int reach = 2;
  const double deviation = random.uniform(0.4, 1);
  const int rows = static_cast<int>(shape.length);
  const int columns = static_cast<int>(shape.breadth);
  std::array<double, reach + 1> bell{};
  for (int i = 0; i <= reach; ++i) bell.at(i) = std::exp(-i * i / (2 * deviation * deviation));
  Pixels blurred;
  for (int y = 0; y < rows; ++y) {
    for (int x = 0; x < columns; ++x) {
      double sum = 0;
      double total = 0;
      for (int v = std::max(y - reach, 0); v <= std::min(y + reach, rows - 1); ++v) {
        for (int u = std::max(x - reach, 0); u <= std::min(x + reach, columns - 1); ++u) {
          const double weight = bell.at(std::abs(v - y)) * bell.at(std::abs(u - x));
          sum += weight * image[v * columns + u];
          total += weight;
        }
      }
      blurred.push_back(std::lround(sum / total));
    }
  }
  return blurred;
}

Pixels change_contrast(Image image, Random& random) {
  const double gain = random.uniform(0.6, 1.2);
  const double black = std::max(random.uniform(-30, 30), 0.0);
  Pixels changed(image.size());
  std::ranges::transform(image, changed.begin(),
                         [&](int pixel) { return std::min(std::lround(black + gain * pixel), 255L); });
  return changed;
}

Pixels matched_noise(Image source, Image attacked, Random& random) {
  // Black is a band of its own.
  constexpr std::size_t band_levels = 32;
  std::array<std::vector<std::uint32_t>, 256 / band_levels + 1> bands;
  for (std::size_t i = 0; i < source.size(); ++i) bands.at(divide_up(source[i], band_levels)).push_back(i);
  Pixels noisy(source.size());
  for (const std::vector<std::uint32_t>& band : bands) {
    const std::vector<std::uint32_t> order = random.permutation(band.size());
    for (std::size_t i = 0; i < band.size(); ++i) {
      const std::size_t from = band[order[i]];
      noisy[band[i]] = attacked[from] == 0 ? 0 : std::clamp(source[band[i]] + attacked[from] - source[from], 1, 255);
    }
  }
  return noisy;
}

}  // namespace sidelight::testbed
