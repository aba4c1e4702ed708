#pragma once

#include <Eigen/Core>
#include <span>

namespace sidelight {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline std::span<const float> values_of(const Matrix& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

inline std::span<const float> values_of(const Matrix& matrix, Eigen::Index row) {
  return {&matrix(row, 0), static_cast<std::size_t>(matrix.cols())};
}

enum class Transpose { neither, first, second };

// By oneDNN, which chooses its instructions at run time; Eigen's are those of the oldest processor.
Matrix product(const Matrix& first, const Matrix& second, Transpose transpose, int threads);

void append_rows(Matrix& to, const Matrix& rows);

// The directions in which centred rows vary most, one in each row of the result, by randomised subspace iteration
// (Halko, Martinsson and Tropp, 2011). There are fewer if the rows span fewer.
Matrix principal_components(const Matrix& rows, std::size_t count, std::uint64_t seed, int threads);

// All of those directions exactly, for rows of few columns.
Matrix principal_axes(const Matrix& rows, int threads);

}  // namespace sidelight
