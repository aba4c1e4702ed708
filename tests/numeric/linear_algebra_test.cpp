#include <Eigen/Cholesky>

#include "sidelight/numeric/ridge.hpp"
#include "support/fixtures.hpp"

namespace sidelight {
namespace {

Matrix normal_matrix(Eigen::Index rows, Eigen::Index columns, unsigned seed) {
  return Matrix::Map(test::normal_numbers(rows * columns, seed).data(), rows, columns);
}

TEST(PrincipalComponents, FindPlantedDirectionsInOrder) {
  Matrix rows = normal_matrix(400, 900, 1);
  rows.col(7) *= 30;
  rows.col(500) *= 10;
  const Matrix components = principal_components(rows, 6, 0, 2);
  EXPECT_GT(std::abs(components(0, 7)), 0.99);
  EXPECT_GT(std::abs(components(1, 500)), 0.97);
  EXPECT_TRUE((components * components.transpose()).isIdentity(1e-3));
}

TEST(PrincipalComponents, AreNoMoreThanTheRowsSpan) {
  EXPECT_EQ(principal_components(normal_matrix(50, 3, 1) * normal_matrix(3, 80, 2), 10, 0, 1).rows(), 3);
}

// Columns that repeat a few factors are predicted best with the lightest penalty.
TEST(Ridge, LeftOutPredictionsAreThoseOfFitsWithoutEachRow) {
  const Matrix factors = normal_matrix(210, 20, 1);
  const Matrix rows = factors * normal_matrix(20, 450, 2) / 4;
  const Matrix targets = (factors * normal_matrix(20, 2, 3)).array() + 5;
  const RidgeFit fit = fit_ridge(rows, targets, {});
  EXPECT_TRUE(((rows * fit.weights.transpose()).rowwise() + fit.bias.transpose()).isApprox(targets, 0.01));

  Eigen::MatrixXd all(210, 451);
  all << rows.cast<double>() / std::sqrt(450), Eigen::VectorXd::Constant(210, std::sqrt(10));
  for (Eigen::Index row = 0; row < 210; row += 67) {
    Eigen::MatrixXd others = all;
    others.row(row).setZero();
    const Eigen::MatrixXd normal = others.transpose() * others + 1e-3 * Eigen::MatrixXd::Identity(451, 451);
    const Eigen::MatrixXd weights = normal.llt().solve(others.transpose() * targets.cast<double>());
    EXPECT_TRUE((all.row(row) * weights).isApprox(fit.left_out.row(row).cast<double>(), 1e-3)) << row;
  }
}

}  // namespace
}  // namespace sidelight
