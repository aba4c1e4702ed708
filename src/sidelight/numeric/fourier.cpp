#include "sidelight/numeric/fourier.hpp"

#include <algorithm>
#include <numbers>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/numeric/fourier_passes.hpp"

// Pairs of real values are taken as complex ones, and laid in rows of 16. The columns are transformed side by side,
// then turned and transformed the other way, so that every pass runs along whole vectors. The libraries that do this as
// quickly are copyleft, or larger than all of Sidelight.
namespace sidelight {
namespace {

constexpr std::size_t columns = 16;

std::complex<float> root(std::size_t turns, std::size_t of) {
  return std::complex<float>(std::polar(1.0, -2 * std::numbers::pi * turns / of));
}

std::vector<fourier::Pass> passes_for(std::size_t length, std::size_t stride) {
  std::vector<fourier::Pass> passes;
  for (const std::size_t radix : {4, 2, 3, 5}) {
    for (; length % radix == 0; length /= radix, stride *= radix) {
      fourier::Pass& pass = passes.emplace_back(radix, length / radix, stride);
      for (std::size_t k = 0; k < radix; ++k) pass.roots.push_back(root(k, radix));
      for (std::size_t i = 0; i < length; ++i) pass.twiddles.push_back(root(i / radix * (i % radix), length));
    }
  }
  return passes;
}

}  // namespace

struct Fourier::Plans {
  struct Numbers {
    explicit Numbers(std::size_t count) : real(count), imaginary(count) {}

    fourier::Split split() const { return {real.data(), imaginary.data()}; }
    void set(std::size_t at, std::complex<float> value) const { real[at] = value.real(), imaginary[at] = value.imag(); }

    Buffer<float> real, imaginary;
  };

  explicit Plans(std::size_t count)
      : pairs(count), down(passes_for(rows(), columns)), across(passes_for(columns, rows())) {
    for (std::size_t i = 0; i < pairs; ++i) {
      turns.set(i, root(i / rows() * (i % rows()), pairs));
      halves.set(i, std::complex<float>(0, -1) * root(i, 2 * pairs));
    }
  }

  std::size_t rows() const { return pairs / columns; }

  // Leaves the result in `values`.
  void transform() {
    const auto run = [&](const std::vector<fourier::Pass>& passes) {
      for (const fourier::Pass& pass : passes) {
        fourier::run(pass, values.split(), spare.split());
        std::swap(values, spare);
      }
    };
    run(down);
    fourier::transpose(values.split(), rows(), columns, turns.split(), spare.split());
    std::swap(values, spare);
    run(across);
  }

  // Done before and after, this makes the transform its inverse.
  void exchange_parts() { std::swap(values.real, values.imaginary); }

  std::size_t pairs;
  std::vector<fourier::Pass> down, across;
  Numbers turns{pairs}, halves{pairs}, values{pairs + 1}, spare{pairs + 1};
};

Fourier::Fourier(std::size_t samples)
    : plans_(std::make_unique<Plans>(padded_length(samples) / 2)), values_(padded_length(samples)) {}

Fourier::Fourier(Fourier&&) noexcept = default;
Fourier& Fourier::operator=(Fourier&&) noexcept = default;
Fourier::~Fourier() = default;

std::size_t Fourier::padded_length(std::size_t samples) {
  const std::size_t fewest = std::max<std::size_t>(divide_up(samples, 2 * columns), 1);
  // Long columns are quicker if each starts on a cache line.
  const std::size_t step = fewest > 256 ? 16 : 1;
  for (std::size_t rows = divide_up(fewest, step) * step;; rows += step) {
    std::size_t rest = rows;
    for (const std::size_t factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return 2 * columns * rows;
  }
}

Spectrum Fourier::forward(std::span<const float> values) {
  Plans& plans = *plans_;
  std::fill(std::ranges::copy(values, values_.begin()).out, values_.end(), 0.0F);
  fourier::part(values_.data(), plans.pairs, plans.values.split());
  plans.transform();
  const std::complex<float> first(plans.values.real[0], plans.values.imaginary[0]);
  plans.values.set(plans.pairs, first);
  fourier::untangle(plans.values.split(), plans.pairs, plans.halves.split(), false, plans.spare.split());
  plans.spare.set(plans.pairs, first.real() - first.imag());
  Spectrum spectrum(plans.pairs + 1);
  fourier::interleave(plans.spare.split(), spectrum.size(), reinterpret_cast<float*>(spectrum.data()));
  return spectrum;
}

std::span<const float> Fourier::inverse_of_product(const Spectrum& first, const Spectrum& second) {
  Plans& plans = *plans_;
  fourier::multiply(first, second, plans.spare.split());
  fourier::untangle(plans.spare.split(), plans.pairs, plans.halves.split(), true, plans.values.split());
  plans.exchange_parts();
  plans.transform();
  plans.exchange_parts();
  fourier::interleave(plans.values.split(), plans.pairs, values_.data());
  return values_;
}

}  // namespace sidelight
