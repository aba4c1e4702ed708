#include "sidelight/workflow/portfolio/members.hpp"

#include "sidelight/model/prediction.hpp"

namespace sidelight {
namespace {

nn::Layer linear_layer(std::size_t width) { return {.kind = nn::LayerKind::dense, .width = width}; }

std::vector<float> joined(std::initializer_list<std::span<const float>> parts) {
  std::vector<float> all;
  for (const std::span<const float> part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

Member member_of(const Template& fitted, std::string name, const Leakage& leakage, bool aligned, std::size_t traces) {
  // A template knows a class that it never saw as well as any other, so its prior is the natural one, and firm.
  std::vector<double> counts = Target{leakage}.natural_prior();
  for (double& count : counts) count *= std::max<std::size_t>(traces, 100 * counts.size());
  EffectivePrior prior(std::move(counts));
  // The logarithm of a normal density, less what is the same for every class.
  const Matrix slopes = fitted.means * fitted.variances.cwiseInverse().asDiagonal();
  const std::vector<double> log_shares = prior.log_shares();
  const Matrix biases = Eigen::VectorXd::Map(log_shares.data(), slopes.rows()).cast<float>() -
                        slopes.cwiseProduct(fitted.means).rowwise().sum() / 2;
  const std::vector<float> zeros(slopes.cols());
  return {std::move(name),
          leakage,
          aligned,
          {{linear_layer(zeros.size())}},
          {joined({values_of(fitted.filters), zeros, values_of(slopes), values_of(biases)})},
          std::move(prior)};
}

void prepend_projection(Features& features, Member& member) {
  const Standardisation& standardisation = features.data().standardisation;
  const Eigen::VectorXd scale = Eigen::VectorXd::Map(standardisation.scale().data(), features.width());
  const Matrix weights = features.on_samples(scale.cast<float>().asDiagonal());
  const Matrix biases =
      -Eigen::VectorXd::Map(standardisation.mean().data(), features.width()).cwiseProduct(scale).cast<float>();
  member.network.layers.insert(member.network.layers.begin(), linear_layer(features.width()));
  member.trained.parameters = joined({values_of(weights), values_of(biases), member.trained.parameters});
}

void calibrate(Member& member, std::size_t samples, const std::function<double()>& best_weight) {
  const std::span last_layer =
      std::span(member.trained.parameters).subspan(member.plan(samples).layers.back().first_parameter);
  // Smoothing hides how far out the logits are, so one look is not enough.
  for (int look = 0; look < 6; ++look) {
    const float factor = best_weight();
    for (float& parameter : last_layer) parameter *= factor;
  }
}

}  // namespace sidelight
