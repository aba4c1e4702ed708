#pragma once

#include <vector>

#include "sidelight/numeric/number_type.hpp"

namespace sidelight {

void to_doubles(const Rows& rows, double* into);
void to_floats(const Rows& rows, float* into);
std::vector<double> as_doubles(const Rows& rows);

// Whole types get the nearest value that they have.
void from_doubles(std::span<const double> values, NumberType type, std::byte* into);

}  // namespace sidelight
