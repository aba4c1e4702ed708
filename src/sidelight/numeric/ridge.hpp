#pragma once

#include "sidelight/core/runtime.hpp"
#include "sidelight/numeric/matrix.hpp"

namespace sidelight {

struct RidgeFit {
  // [output][column]
  Matrix weights;
  Eigen::VectorXf bias;
  // [row][output]: what a fit to all the other rows predicts for each.
  Matrix left_out;
};

// Ridge regression on standardised columns that outnumber the rows, with the penalty that predicts left-out rows best.
RidgeFit fit_ridge(const Matrix& rows, const Matrix& targets, const Runtime& runtime);

}  // namespace sidelight
