#include "sidelight/model/prediction.hpp"

#include <bit>

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/prediction.hpp"
#include "sidelight/nn/weighing.hpp"
#include "sidelight/numeric/walsh.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight {
namespace {

// The evidence for the XOR of two uniform bytes, up to a constant for each trace.
void add_share(Matrix& evidence, const Matrix& other) {
  const auto likelihoods = [](const auto& row) {
    ByteFunction values;
    Eigen::RowVectorXd::Map(values.data(), values.size()) =
        (row.array() - row.maxCoeff()).exp().template cast<double>();
    return values;
  };
  for (Eigen::Index row = 0; row < evidence.rows(); ++row) {
    std::ranges::transform(xor_convolution(likelihoods(evidence.row(row)), likelihoods(other.row(row))),
                           &evidence(row, 0), [](double likelihood) { return std::log(std::max(likelihood, 1e-12)); });
  }
}

}  // namespace

Matrix evidence_of(const Member& member, const Leakage& leakage, const Standardisation& standardisation,
                   TraceStream& traces, const Runtime& runtime) {
  Matrix evidence =
      nn::predict(member.plan(standardisation.samples()), member.trained.parameters, standardisation, traces, runtime);

  const std::vector<double> log_shares = member.prior.log_shares();
  const Eigen::RowVectorXf expected = Eigen::RowVectorXd::Map(log_shares.data(), evidence.cols()).cast<float>();
  parallel_shares(evidence.size() > 10'000 ? runtime.threads : 1, evidence.rows(), [&](Share share) {
    for (std::size_t trace = share.first; trace < share.last; ++trace) {
      auto row = evidence.row(trace);
      member.prior.smooth({row.data(), log_shares.size()});
      row -= expected;
      // A trace so wild that the network overflows says nothing.
      if (!row.allFinite()) row.setZero();
    }
  });
  if (std::cmp_equal(evidence.cols(), Target{leakage}.classes())) return evidence;
  std::array<int, 256> weights{};
  for (unsigned value = 0; value < weights.size(); ++value) weights[value] = std::popcount(value);
  return evidence(Eigen::placeholders::all, weights);
}

ModelInput::ModelInput(const Model& model, const TraceSet& traces, std::size_t memory, const Runtime& runtime)
    : model_(model),
      runtime_(runtime),
      recorded_(model.transforms.empty() ? traces
                                         : plain_copy(transformed(model.transforms, traces), runtime, "Transforming"),
                memory, runtime) {
  if (!model.transforms.empty()) untransformed_.emplace(traces, std::size_t{8} << 20U, runtime);
  if (model.aligned) aligned_.emplace(align(model.aligned->alignment, recorded_.traces(), runtime), memory, runtime);
}

Matrix ModelInput::predict(const Predictor& predictor) {
  std::vector<Matrix> shares(predictor.shares());
  for (const Member& member : predictor.members) {
    Matrix evidence = evidence_of(member, predictor.target.leakage, model_.standardisation_for(member),
                                  stream(member.aligned), runtime_);
    evidence *= static_cast<float>(member.weight);
    Matrix& share = shares[member.share];
    if (share.size() > 0) evidence += share;
    share = std::move(evidence);
  }
  for (Matrix& share : shares) {
    if (share.size() == 0) share.setZero(recorded_.traces().size(), predictor.target.classes());
  }
  for (const Matrix& share : std::span(shares).subspan(1)) add_share(shares.front(), share);
  return nn::add_up({shares.data(), 1}, std::array{1.0}, predictor.prior.log_shares());
}

}  // namespace sidelight
