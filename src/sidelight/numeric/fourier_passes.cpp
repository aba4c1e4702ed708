#include "sidelight/numeric/fourier_passes.hpp"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/numeric/fourier_passes.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::fourier::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

struct Complex {
  Vector real, imaginary;
};

HWY_INLINE Complex each(std::complex<float> value) { return {all(value.real()), all(value.imag())}; }
HWY_INLINE Complex plus(Complex a, Complex b) { return {hn::Add(a.real, b.real), hn::Add(a.imaginary, b.imaginary)}; }
HWY_INLINE Complex minus(Complex a, Complex b) { return {hn::Sub(a.real, b.real), hn::Sub(a.imaginary, b.imaginary)}; }
HWY_INLINE Complex times(Complex a, Complex b) {
  return {hn::NegMulAdd(a.imaginary, b.imaginary, hn::Mul(a.real, b.real)),
          hn::MulAdd(a.imaginary, b.real, hn::Mul(a.real, b.imaginary))};
}

template <typename Part>
HWY_INLINE Complex load(Part part, Split from, std::size_t at = 0) {
  return {part.load(from.real + at), part.load(from.imaginary + at)};
}

template <typename Part>
HWY_INLINE void store(Part part, Complex value, Split to, std::size_t at = 0) {
  part.store(value.real, to.real + at);
  part.store(value.imaginary, to.imaginary + at);
}

template <std::size_t Radix>
HWY_INLINE std::array<Complex, Radix> butterfly(const std::array<Complex, Radix>& in,
                                                const std::complex<float>* roots) {
  if constexpr (Radix == 4) {
    const Complex even = plus(in[0], in[2]);
    const Complex odd = plus(in[1], in[3]);
    const Complex straight = minus(in[0], in[2]);
    const Complex turned{hn::Sub(in[1].imaginary, in[3].imaginary), hn::Sub(in[3].real, in[1].real)};
    return {plus(even, odd), plus(straight, turned), minus(even, odd), minus(straight, turned)};
  }
  if constexpr (Radix == 2) return {plus(in[0], in[1]), minus(in[0], in[1])};
  // Outputs k and −k share their products.
  std::array<Complex, Radix> out{in[0]};
  HWY_UNROLL(2)
  for (std::size_t k = 1; 2 * k < Radix; ++k) {
    Complex cosines = in[0];
    Complex sines = each(0);
    HWY_UNROLL(2)
    for (std::size_t j = 1; 2 * j < Radix; ++j) {
      const Complex root = each(roots[j * k % Radix]);
      const Complex sum = plus(in[j], in[Radix - j]);
      const Complex difference = minus(in[j], in[Radix - j]);
      cosines = {hn::MulAdd(sum.real, root.real, cosines.real),
                 hn::MulAdd(sum.imaginary, root.real, cosines.imaginary)};
      sines = {hn::NegMulAdd(difference.imaginary, root.imaginary, sines.real),
               hn::MulAdd(difference.real, root.imaginary, sines.imaginary)};
    }
    out[0] = plus(out[0], plus(in[k], in[Radix - k]));
    out[k] = plus(cosines, sines);
    out[Radix - k] = minus(cosines, sines);
  }
  return out;
}

template <std::size_t Radix>
void run_radix(const Pass& pass, Split in, Split out) {
  const std::size_t stride = pass.stride;
  const std::size_t groups = pass.groups;
  const std::complex<float>* roots = pass.roots.data();
  for (std::size_t group = 0; group < groups; ++group) {
    const std::complex<float>* twiddles = &pass.twiddles[group * Radix];
    for_each_part(stride, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
      std::array<Complex, Radix> values;
      HWY_UNROLL(5)
      for (std::size_t j = 0; j < Radix; ++j) values[j] = load(part, in, stride * (group + j * groups));
      values = butterfly(values, roots);
      HWY_UNROLL(5)
      for (std::size_t k = 0; k < Radix; ++k)
        store(part, k == 0 ? values[k] : times(values[k], each(twiddles[k])), out, stride * (Radix * group + k));
    });
  }
}

void run_pass(const Pass& pass, Split in, Split out) {
  constexpr std::array runs{run_radix<2>, run_radix<3>, run_radix<4>, run_radix<5>};
  runs.at(pass.radix - 2)(pass, in, out);
}

// A square of vectors, of which those past `rows` repeat the last. Each round moves one bit of the column to the row.
HWY_INLINE std::array<Vector, lanes> load_transposed(const float* from, std::size_t rows, std::size_t stride) {
  std::array<Vector, lanes> square;
  HWY_UNROLL(16)
  for (std::size_t i = 0; i < lanes; ++i) square[i] = hn::LoadU(floats, from + std::min(i, rows - 1) * stride);
  HWY_UNROLL(4)
  for (std::size_t width = lanes; width > 1; width /= 2) {
    const std::array<Vector, lanes> before = square;
    HWY_UNROLL(8)
    for (std::size_t i = 0; i < lanes / 2; ++i) {
      square[i] = hn::ConcatEven(floats, before[2 * i + 1], before[2 * i]);
      square[i + lanes / 2] = hn::ConcatOdd(floats, before[2 * i + 1], before[2 * i]);
    }
  }
  return square;
}

void transpose_rows(Split in, std::size_t rows, std::size_t columns, Split factors, Split out) {
  for_each_part(rows, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
    for (std::size_t column = 0; column < columns; column += lanes) {
      const auto real = load_transposed(in.real + part.at * columns + column, rows - part.at, columns);
      const auto imaginary = load_transposed(in.imaginary + part.at * columns + column, rows - part.at, columns);
      for (std::size_t i = 0; i < lanes; ++i)
        store(part, times({real[i], imaginary[i]}, load(part, factors, (column + i) * rows)), out, (column + i) * rows);
    }
  });
}

// `count` is a multiple of any vector's length.
void untangle_halves(Split in, std::size_t count, Split halves, bool inverse, Split out) {
  const Vector scale = all(inverse ? 1 : 0.5F);
  for (std::size_t at = 0; at < count; at += lanes) {
    const WholePart part{at};
    const Complex own = load(part, in);
    const Complex far = load(WholePart{count + 1 - lanes - at}, in);
    const Complex mirrored{hn::Reverse(floats, far.real), hn::Neg(hn::Reverse(floats, far.imaginary))};
    Complex turn = load(part, halves);
    if (inverse) turn.imaginary = hn::Neg(turn.imaginary);
    const Complex sum = plus(plus(own, mirrored), times(minus(own, mirrored), turn));
    store(part, {hn::Mul(sum.real, scale), hn::Mul(sum.imaginary, scale)}, out);
  }
}

// The compiler makes vectors of these three.
void part_pairs(const float* HWY_RESTRICT pairs, std::size_t count, Split out) {
  for (std::size_t i = 0; i < count; ++i) out.real[i] = pairs[2 * i], out.imaginary[i] = pairs[2 * i + 1];
}

void interleave_parts(Split in, std::size_t count, float* HWY_RESTRICT pairs) {
  for (std::size_t i = 0; i < count; ++i) pairs[2 * i] = in.real[i], pairs[2 * i + 1] = in.imaginary[i];
}

void multiply_pairs(const float* HWY_RESTRICT a, const float* HWY_RESTRICT b, std::size_t count, Split out) {
  for (std::size_t i = 0; i < count; ++i) {
    out.real[i] = a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
    out.imaginary[i] = a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
  }
}

}  // namespace
}  // namespace sidelight::fourier::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::fourier {

HWY_EXPORT(run_pass);
HWY_EXPORT(transpose_rows);
HWY_EXPORT(untangle_halves);
HWY_EXPORT(part_pairs);
HWY_EXPORT(interleave_parts);
HWY_EXPORT(multiply_pairs);

void run(const Pass& pass, Split in, Split out) { HWY_DYNAMIC_DISPATCH(run_pass)(pass, in, out); }

void transpose(Split in, std::size_t rows, std::size_t columns, Split factors, Split out) {
  HWY_DYNAMIC_DISPATCH(transpose_rows)(in, rows, columns, factors, out);
}

void untangle(Split in, std::size_t count, Split halves, bool inverse, Split out) {
  HWY_DYNAMIC_DISPATCH(untangle_halves)(in, count, halves, inverse, out);
}

void part(const float* pairs, std::size_t count, Split out) { HWY_DYNAMIC_DISPATCH(part_pairs)(pairs, count, out); }

void interleave(Split in, std::size_t count, float* pairs) { HWY_DYNAMIC_DISPATCH(interleave_parts)(in, count, pairs); }

void multiply(std::span<const std::complex<float>> first, std::span<const std::complex<float>> second, Split out) {
  HWY_DYNAMIC_DISPATCH(multiply_pairs)(reinterpret_cast<const float*>(first.data()),
                                       reinterpret_cast<const float*>(second.data()), first.size(), out);
}

}  // namespace sidelight::fourier
#endif
