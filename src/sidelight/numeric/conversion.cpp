#include "sidelight/numeric/conversion.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace sidelight {

void to_doubles(const Rows& rows, double* into) {
  rows.visit([&]<typename T>(std::span<const T> numbers) { std::ranges::transform(numbers, into, as_double<T>); });
}

void to_floats(const Rows& rows, float* into) {
  rows.visit([&]<typename T>(std::span<const T> numbers) {
    std::ranges::transform(numbers, into, [](T number) { return hwy::ConvertScalarTo<float>(number); });
  });
}

std::vector<double> as_doubles(const Rows& rows) {
  std::vector<double> values(rows.count * rows.width);
  to_doubles(rows, values.data());
  return values;
}

void from_doubles(std::span<const double> values, NumberType type, std::byte* into) {
  visit_type(type, [&]<typename T>(T) {
    std::ranges::transform(values, reinterpret_cast<T*>(into), [](double value) {
      if constexpr (std::is_integral_v<T>) {
        // The largest 64-bit numbers are not doubles. NaN becomes the lowest.
        const double highest = std::min(static_cast<double>(std::numeric_limits<T>::max()), 9e18);
        const double inside = std::min(std::max<double>(std::numeric_limits<T>::lowest(), value), highest);
        return static_cast<T>(std::rint(inside));
      } else {
        return hwy::ConvertScalarTo<T>(value);
      }
    });
  });
}

}  // namespace sidelight
