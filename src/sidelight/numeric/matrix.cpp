#include "sidelight/numeric/matrix.hpp"

#include <omp.h>

#include <Eigen/Eigenvalues>

#include "sidelight/core/random.hpp"
#include "sidelight/numeric/onednn.hpp"

namespace sidelight {
namespace {

// Orthonormal rows with the same span, in falling order of their share in it. Those lost in rounding are dropped.
Matrix orthonormal(const Matrix& rows, int threads) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      product(rows, rows, Transpose::second, threads).cast<double>());
  const Eigen::VectorXd& values = solver.eigenvalues();
  const Eigen::Index kept = std::max<Eigen::Index>((values.array() > 1e-6 * values.maxCoeff()).count(), 1);
  const Eigen::VectorXd scales = values.tail(kept).cwiseMax(1e-60).cwiseSqrt().cwiseInverse();
  const Matrix mixes =
      (solver.eigenvectors().rightCols(kept) * scales.asDiagonal()).transpose().colwise().reverse().cast<float>();
  return product(mixes, rows, Transpose::neither, threads);
}

}  // namespace

Matrix product(const Matrix& first, const Matrix& second, Transpose transpose, int threads) {
  const bool turn_first = transpose == Transpose::first;
  const bool turn_second = transpose == Transpose::second;
  Matrix result(turn_first ? first.cols() : first.rows(), turn_second ? second.rows() : second.cols());
  const int threads_before = omp_get_max_threads();
  omp_set_num_threads(threads);
  onednn().multiply(turn_first ? 'T' : 'N', turn_second ? 'T' : 'N', result.rows(), result.cols(),
                    turn_first ? first.rows() : first.cols(), first.data(), first.cols(), second.data(), second.cols(),
                    0, result.data(), result.cols());
  omp_set_num_threads(threads_before);
  return result;
}

void append_rows(Matrix& to, const Matrix& rows) {
  to.conservativeResize(to.rows() + rows.rows(), rows.cols());
  to.bottomRows(rows.rows()) = rows;
}

Matrix principal_components(const Matrix& rows, std::size_t count, std::uint64_t seed, int threads) {
  constexpr int iterations = 2;
  Random random(seed, Stream::features);
  Matrix mixes = Matrix::NullaryExpr(count, rows.rows(), [&] { return static_cast<float>(random.uniform(-1, 1)); });
  for (int iteration = 0;; ++iteration) {
    Matrix directions = orthonormal(product(mixes, rows, Transpose::neither, threads), threads);
    if (iteration == iterations) return directions;
    mixes = orthonormal(product(directions, rows, Transpose::second, threads), threads);
  }
}

Matrix principal_axes(const Matrix& rows, int threads) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(
      product(rows, rows, Transpose::first, threads).cast<double>());
  return solver.eigenvectors().transpose().colwise().reverse().cast<float>();
}

}  // namespace sidelight
