#pragma once

#include <cstddef>

namespace sidelight::nn::cpu {

// A matrix whose element (i, j) is data[i * row_stride + j * column_stride]. Rows may overlap, which makes the windows
// of a convolution a matrix without copying them.
struct Strided {
  const float* data;
  std::size_t row_stride;
  std::size_t column_stride = 1;

  Strided transposed() const { return {data, column_stride, row_stride}; }
};

// out[rows][columns] = start + left[rows][depth] × right[depth][columns]
struct Product {
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;
  Strided left;
  const float* right;
  float* out;
  // Zero if null. With a stride of zero it is a bias; it may also be `out` itself, to accumulate.
  const float* start = nullptr;
  std::size_t start_stride = 0;
  std::size_t out_stride = columns;
};

// Neither operand is packed first, which suits a product that uses each weight for only one batch of rows.
void multiply(const Product& product);

// out[rows][units] = bias[unit] + Σ in[row][i] × weights[unit][i]. Its vectors run along i, so that a long input with
// few units wastes no lanes.
struct DotProducts {
  std::size_t rows;
  std::size_t inputs;
  std::size_t units;
  const float* in;
  const float* weights;
  const float* bias;
  float* out;
};

void multiply(const DotProducts& products);

// sums[column] += each of the rows.
void add_rows(const float* values, std::size_t rows, std::size_t columns, float* sums);

}  // namespace sidelight::nn::cpu
