#pragma once

#include <cstddef>

namespace sidelight::nn::cpu {

// Rows that are each normalised by their own mean and variance. `parameters` are gain[channel], then shift[channel].
struct NormalisedRows {
  std::size_t rows;
  std::size_t channels;
  const float* parameters;
  const float* in;
  float epsilon;
};

void normalise_rows(const NormalisedRows& rows, float* out);

// Adds the parameters' gradient to `sums`, and writes the input's unless that is null.
void normalised_rows_gradient(const NormalisedRows& rows, const float* out_gradient, float* sums, float* in_gradient);

}  // namespace sidelight::nn::cpu
