#include "sidelight/testbed/evasion.hpp"

#include <boost/random/normal_distribution.hpp>

#include "sidelight/numeric/matrix.hpp"

namespace sidelight::testbed {

Evasion::Evasion(Image input, const EvasionOptions& options, Random random)
    : options_(options), random_(random), original_(to_shades(input)), present_(original_), gradient_(input.size()) {}

// Lines 3 to 7. The mean loss is taken off, since at a black pixel a pair is clipped on one side and does not cancel
// it.
std::vector<float> Evasion::estimate_gradient(const std::function<double(Image)>& loss) {
  const auto present = Eigen::RowVectorXf::Map(present_.data(), std::ssize(present_));
  boost::random::normal_distribution<float> normal(0, options_.sigma);
  Matrix probes(options_.probes, present.size());
  Eigen::RowVectorXf losses(probes.rows());
  Eigen::RowVectorXf theta(present.size());
  for (Eigen::Index i = 0; i < probes.rows(); ++i) {
    for (float& value : theta) value = i % 2 == 0 ? normal(random_) : -value;
    probes.row(i) = (present + theta).cwiseMax(0).cwiseMin(1);
    losses[i] = std::min(loss(to_pixels({&probes(i, 0), present_.size()})), 1e6);
  }
  const Eigen::RowVectorXf gradient =
      (losses.array() - losses.mean()).matrix() * (probes.rowwise() - present) / (options_.sigma * probes.rows());
  return {gradient.begin(), gradient.end()};
}

// Lines 8 to 14. Each pixel is clipped to the budget, which leaves the attacker more than the paper's rescaling does.
void Evasion::advance(const std::function<double(Image)>& loss, const std::function<bool(Image)>& keeps_effect) {
  const std::vector<float> fresh = estimate_gradient(loss);
  Shades next = present_;
  for (std::size_t i = 0; i < next.size(); ++i) {
    gradient_[i] = options_.momentum * gradient_[i] + (1 - options_.momentum) * fresh[i];
    const double moved = next[i] - (gradient_[i] == 0 ? 0 : std::copysign(options_.step, gradient_[i]));
    next[i] = std::clamp(std::clamp(moved, original_[i] - options_.budget, original_[i] + options_.budget), 0.0, 1.0);
  }
  if (keeps_effect(to_pixels(next))) present_ = std::move(next);
}

}  // namespace sidelight::testbed
