#include "sidelight/testbed/drawing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>

namespace sidelight::testbed {
namespace {

using Point = std::complex<double>;

// Each digit is one stroke through points on a grid of 10 × 10, given as column and row.
constexpr std::array<std::string_view, 10> digit_strokes{
    "40 21 14 17 39 69 87 84 71 40", "32 50 59",          "12 30 60 82 74 19 89",
    "11 40 71 72 44 85 87 69 39 18", "40 16 86 66 62 69", "80 20 24 53 85 87 69 39 18",
    "70 31 15 17 39 69 87 75 44 16", "10 80 64 39",       "44 22 30 60 72 44 17 39 69 87 44",
    "82 60 30 12 24 54 82 76 59"};

Pixels draw_stroke(nn::Shape shape, std::span<const Point> points, double radius) {
  Pixels pixels(shape.size());
  const auto near = [&](double a, double b, std::size_t size) {
    return std::pair<std::size_t, std::size_t>(std::clamp<double>(std::min(a, b) - radius, 0, size),
                                               std::clamp<double>(std::max(a, b) + radius + 2, 0, size));
  };
  for (std::size_t i = 1; i < points.size(); ++i) {
    const Point along = points[i] - points[i - 1];
    const auto [left, right] = near(points[i - 1].real(), points[i].real(), shape.breadth);
    const auto [top, bottom] = near(points[i - 1].imag(), points[i].imag(), shape.length);
    for (std::size_t y = top; y < bottom; ++y) {
      for (std::size_t x = left; x < right; ++x) {
        const Point from_start = Point(x, y) - points[i - 1];
        const double share = std::clamp((from_start * std::conj(along)).real() / (std::norm(along) + 1e-9), 0.0, 1.0);
        const double ink = std::clamp(radius + 0.5 - std::sqrt(std::norm(from_start - share * along)), 0.0, 1.0);
        std::uint8_t& pixel = pixels[y * shape.breadth + x];
        pixel = std::max<std::uint8_t>(pixel, 255 * ink);
      }
    }
  }
  return pixels;
}

}  // namespace

Images draw_digits(std::size_t count) {
  Images digits{"drawn digits", {28, 1, 28}};
  for (std::size_t i = 0; i < count; ++i) {
    Random random(0, Stream::drawn_digits, i);
    const auto shake = [&](double most) { return Point{random.uniform(-most, most), random.uniform(-most, most)}; };
    const std::size_t digit = random.below(digit_strokes.size());
    const Point across{random.uniform(1.2, 1.9), random.uniform(-0.2, 0.2)};
    const Point down{random.uniform(-0.5, 0.3), random.uniform(1.7, 2.1)};
    const Point centre = Point(13.5, 13.5) + shake(1.5);
    const std::string_view stroke = digit_strokes.at(digit);
    std::vector<Point> points;
    for (std::size_t at = 0; at < stroke.size(); at += 3) {
      points.push_back(centre + (stroke[at] - '0' - 4.5) * across + (stroke[at + 1] - '0' - 4.5) * down + shake(0.9));
    }
    digits.add(draw_stroke(digits.shape, points, random.uniform(0.8, 1.6)), digit);
  }
  return digits;
}

Pixels draw_scribble(nn::Shape shape, Random& random) {
  std::array<Point, 7> points;
  for (Point& point : points) point = {random.uniform(1, shape.breadth - 2), random.uniform(1, shape.length - 2)};
  return draw_stroke(shape, points, 0.7);
}

}  // namespace sidelight::testbed
