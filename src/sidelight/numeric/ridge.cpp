#include "sidelight/numeric/ridge.hpp"

#include <Eigen/Cholesky>
#include <array>

#include "sidelight/core/parallel.hpp"

namespace sidelight {

namespace {

// Of L Lᵀ. A column of L⁻¹ is zero above the diagonal, which spares two thirds of the work.
Eigen::VectorXd inverse_diagonal(const Eigen::MatrixXd& lower, const Runtime& runtime) {
  constexpr Eigen::Index columns_at_once = 192;
  Eigen::VectorXd diagonal(lower.rows());
  for (Eigen::Index first = 0; first < lower.rows(); first += columns_at_once) {
    runtime.throw_if_cancelled();
    const Eigen::Index rest = lower.rows() - first;
    Eigen::MatrixXd part = Eigen::MatrixXd::Identity(rest, std::min(rest, columns_at_once));
    lower.bottomRightCorner(rest, rest).triangularView<Eigen::Lower>().solveInPlace(part);
    diagonal.segment(first, part.cols()) = part.colwise().squaredNorm();
  }
  return diagonal;
}

}  // namespace

// In the dual form, a = (K + λ)⁻¹ y, and leaving out row i makes the error a[i] / (K + λ)⁻¹[i][i].
RidgeFit fit_ridge(const Matrix& rows, const Matrix& targets, const Runtime& runtime) {
  constexpr std::array penalties{1e-3, 1e-2, 1e-1, 1.0};
  // A constant column this heavy gives a bias that is hardly penalised.
  constexpr double bias_weight = 10;
  const Eigen::MatrixXd kernel =
      (product(rows, rows, Transpose::second, runtime.threads).cast<double>() / rows.cols()).array() + bias_weight;
  std::array<Eigen::MatrixXd, penalties.size()> duals;
  std::array<Eigen::MatrixXd, penalties.size()> errors;
  parallel_for(runtime.threads, penalties.size(), [&](std::size_t i) {
    runtime.throw_if_cancelled();
    const Eigen::LLT<Eigen::MatrixXd> factors(kernel +
                                              penalties.at(i) * Eigen::MatrixXd::Identity(rows.rows(), rows.rows()));
    if (factors.info() != Eigen::Success) return;

    duals.at(i) = factors.solve(targets.cast<double>());
    errors.at(i) = inverse_diagonal(factors.matrixLLT(), runtime).cwiseInverse().asDiagonal() * duals.at(i);
  });
  // Rounding can make the lightest penalty fail.
  const auto loss = [](const Eigen::MatrixXd& error) { return error.size() == 0 ? HUGE_VAL : error.squaredNorm(); };
  const std::size_t best = std::ranges::min_element(errors, {}, loss) - errors.begin();
  const Matrix dual = duals.at(best).transpose().cast<float>();
  return {product(dual, rows, Transpose::neither, runtime.threads) / rows.cols(),
          (bias_weight * duals.at(best).colwise().sum()).cast<float>(), targets - errors.at(best).cast<float>()};
}

}  // namespace sidelight
