#include "sidelight/leakage/response.hpp"

#include <Eigen/Cholesky>
#include <bit>
#include <cmath>

namespace sidelight {
namespace {

// With fewer, taking out the text's eight bits would cost more than 3% of what the traces say.
constexpr std::size_t fewest_to_discount_text = 256;

Matrix signed_bits() {
  return Matrix::NullaryExpr(
      256, 8, [](Eigen::Index value, Eigen::Index bit) { return (value >> bit & 1) == 1 ? 1.0F : -1.0F; });
}

}  // namespace

Matrix functions_of(const Target& target, Basis basis) {
  if (basis == Basis::bits) return signed_bits();
  const std::vector<double> shares = target.natural_prior();
  const Eigen::VectorXf prior = Eigen::VectorXd::Map(shares.data(), std::ssize(shares)).cast<float>();
  if (basis == Basis::classes) {
    // One more function than there are dimensions, which treats all classes alike.
    const Eigen::VectorXf inverse = (prior.array() > 0).select(prior.cwiseSqrt().cwiseInverse(), 0);
    return Matrix(inverse.asDiagonal()).rowwise() - prior.cwiseSqrt().transpose();
  }
  Eigen::VectorXf weights(prior.size());
  for (unsigned label = 0; label < weights.size(); ++label)
    weights[label] = weights.size() == 256 ? std::popcount(label) : label;
  weights.array() -= weights.dot(prior);
  return weights / std::sqrt(weights.cwiseAbs2().dot(prior));
}

Response::Response(Encryptions encryptions, const Hypothesis& hypothesis, Basis basis)
    : encryptions_(encryptions), hypothesis_(hypothesis), functions_(functions_of(hypothesis.target, basis)) {
  const std::size_t traces = std::max(encryptions.texts.count(), encryptions.round_keys.count());
  Eigen::MatrixXd counts = Eigen::MatrixXd::Zero(256, functions_.rows());
  for (std::size_t trace = 0; trace < traces; ++trace)
    ++counts(encryptions.texts.row(trace)[hypothesis.target.byte], label_of(trace));
  const bool discount = traces >= fewest_to_discount_text;
  Eigen::MatrixXd terms = Eigen::MatrixXd::Ones(256, discount ? 9 : 1);
  if (discount) terms.rightCols(8) = signed_bits().cast<double>();
  Eigen::MatrixXd normal = terms.transpose() * counts.rowwise().sum().asDiagonal() * terms;
  // For bits that never change.
  normal.diagonal().array() += 1e-6;
  from_text_ = (terms * normal.llt().solve(terms.transpose() * counts * functions_.cast<double>())).cast<float>();
}

std::uint8_t Response::label_of(std::size_t trace) const {
  const Target& target = hypothesis_.target;
  return target.label(encryptions_.texts.row(trace),
                      encryptions_.round_keys.row(trace)[target.byte] ^ hypothesis_.offset);
}

Matrix Response::values(std::size_t first, std::size_t count) const {
  Matrix values(count, functions_.cols());
  for (std::size_t i = 0; i < count; ++i) {
    values.row(i) = functions_.row(label_of(first + i)) -
                    from_text_.row(encryptions_.texts.row(first + i)[hypothesis_.target.byte]);
  }
  return values;
}

}  // namespace sidelight
