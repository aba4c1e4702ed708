#include "sidelight/numeric/ridge.hpp"

#include <Eigen/Cholesky>
#include <array>

#include "sidelight/core/parallel.hpp"

namespace sidelight {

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
    Eigen::MatrixXd root_inverse = Eigen::MatrixXd::Identity(rows.rows(), rows.rows());
    const Eigen::LLT<Eigen::MatrixXd> factors(kernel + penalties.at(i) * root_inverse);
    if (factors.info() != Eigen::Success) return;
    factors.matrixL().solveInPlace(root_inverse);
    duals.at(i) = factors.solve(targets.cast<double>());
    errors.at(i) = root_inverse.colwise().squaredNorm().cwiseInverse().asDiagonal() * duals.at(i);
  });
  // Rounding can make the lightest penalty fail.
  const auto loss = [](const Eigen::MatrixXd& error) { return error.size() == 0 ? HUGE_VAL : error.squaredNorm(); };
  const std::size_t best = std::ranges::min_element(errors, {}, loss) - errors.begin();
  const Matrix dual = duals.at(best).transpose().cast<float>();
  return {product(dual, rows, Transpose::neither, runtime.threads) / rows.cols(),
          (bias_weight * duals.at(best).colwise().sum()).cast<float>(), targets - errors.at(best).cast<float>()};
}

}  // namespace sidelight
