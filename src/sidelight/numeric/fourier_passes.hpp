#pragma once

#include <complex>
#include <span>
#include <vector>

// The vector kernels of Fourier. No output may overlap an input.
namespace sidelight::fourier {

// Complex numbers, with their parts in two arrays.
struct Split {
  float* real;
  float* imaginary;
};

// One step of Stockham's transform, for `stride` sequences that lie side by side and are `radix` × `groups` long.
struct Pass {
  std::size_t radix;
  std::size_t groups;
  std::size_t stride;
  std::vector<std::complex<float>> roots{};
  // [group][output]
  std::vector<std::complex<float>> twiddles{};
};

void run(const Pass& pass, Split in, Split out);

// out[column][row] = in[row][column] × factors[column][row]. The columns must fill whole vectors.
void transpose(Split in, std::size_t rows, std::size_t columns, Split factors, Split out);

// Goes between the spectrum of real values and that of their `count` pairs. It reads one number past them.
void untangle(Split in, std::size_t count, Split halves, bool inverse, Split out);

void part(const float* pairs, std::size_t count, Split out);
void interleave(Split in, std::size_t count, float* pairs);
void multiply(std::span<const std::complex<float>> first, std::span<const std::complex<float>> second, Split out);

}  // namespace sidelight::fourier
