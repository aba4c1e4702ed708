#pragma once

#include <span>

#include "sidelight/numeric/number_type.hpp"

// The inner loops of the classical tests. They work on cells of 16 samples.
namespace sidelight::statistics {

inline constexpr std::size_t cell = 16;

// Samples of one or two bytes are summed as whole numbers, two cells at once.
inline bool is_paired(NumberType type) { return size_of(type) <= 2 && type != NumberType::float16; }

// Copies rows into tiles, each of which has one cache line of every trace, and `tile_words` from one to the next.
// Paired samples become unsigned, and others floats less their origin.
void fill_tiles(const Rows& rows, const double* origin, std::uint32_t* tiles, std::size_t tile_words);

// The rows of a tile, sorted by class. Each class is made up to a multiple of `run` with a row of zeros.
struct ClassOrder {
  static constexpr std::size_t run = 4;

  const std::uint16_t* rows;
  const std::uint32_t* counts;
  std::size_t classes;
};

// Adds a tile of floats to sums[class][sample].
void add_floats_by_class(const std::uint32_t* tile, const ClassOrder& order, double* sums);
// Adds a paired tile to words[class][2][word]. Whole words add both of their halves at once. The high halves are also
// added apart, which tells what the low ones carried, for up to `most_in_words` traces.
void add_pairs_by_class(const std::uint32_t* tile, const ClassOrder& order, std::uint32_t* words);
inline constexpr std::size_t most_in_words = 65'536;
// Gives sums[class][sample] of the first or second cell in those words, less each trace's origin.
void unpack_pairs(const std::uint32_t* words, std::span<const double> counts, bool second, const double* origin,
                  double* sums);
void add_squares(const std::uint32_t* tile, std::size_t rows, const double* paired_origin, double* squares);

// For one cell: out[k] = Σ_g Σ_c f_g(k ⊕ c) × (sums[g][c] − counts[g][c] × mean) × scale. `spectra` has the
// Walsh–Hadamard transform of each f_g, over 256.
void xor_correlate(const double* sums, const double* counts, const double* mean, const double* scale,
                   std::span<const float> spectra, float* out);
// Scales each of 256 rows, and raises `peaks` to their magnitudes.
void scale_and_raise(const float* scales, float* values, float* peaks);

// Adds the first few powers of (sample − origin) × scale over the chosen rows to sums[power − 1][sample]. The rows may
// be of whole numbers up to 16 bits or of floats, and the arrays are `padded` long.
void add_powers(const Rows& rows, std::span<const std::uint32_t> chosen, const float* origin, const float* scale,
                std::size_t powers, double* sums, std::size_t padded);

}  // namespace sidelight::statistics
