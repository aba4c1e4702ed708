#include "sidelight/model/prediction.hpp"

#include <bit>

#include "sidelight/nn/prediction.hpp"
#include "sidelight/nn/weighing.hpp"

namespace sidelight {

Matrix evidence_of(const Member& member, Leakage leakage, const Standardisation& standardisation, TraceStream& traces,
                   const Runtime& runtime) {
  std::vector<float> log_q =
      nn::predict(member.plan(standardisation.samples()), member.trained.parameters, standardisation, traces, runtime);
  member.prior.smooth(log_q);
  const std::vector<double> log_shares = member.prior.log_shares();
  Eigen::Map<Matrix> evidence(log_q.data(), traces.traces().size(), std::ssize(log_shares));
  evidence.rowwise() -= Eigen::RowVectorXd::Map(log_shares.data(), evidence.cols()).cast<float>().eval();
  // A trace so wild that the network overflows says nothing.
  for (auto row : evidence.rowwise()) {
    if (!row.allFinite()) row.setZero();
  }
  if (member.leakage == leakage) return evidence;
  std::array<int, 256> weights{};
  for (unsigned value = 0; value < weights.size(); ++value) weights[value] = std::popcount(value);
  return evidence(Eigen::placeholders::all, weights);
}

ModelInput::ModelInput(const Model& model, const TraceSet& traces, std::size_t memory, const Runtime& runtime)
    : model_(model), runtime_(runtime), recorded_(traces, memory, runtime) {
  if (model.aligned) aligned_.emplace(align(model.aligned->alignment, traces, runtime), memory, runtime);
}

Matrix ModelInput::predict(const Predictor& predictor) {
  Matrix sum = Matrix::Zero(recorded_.traces().size(), predictor.target.classes());
  for (const Member& member : predictor.members) {
    sum += static_cast<float>(member.weight) * evidence_of(member, predictor.target.leakage,
                                                           model_.standardisation_for(member), stream(member.aligned),
                                                           runtime_);
  }
  return nn::add_up({&sum, 1}, std::array{1.0}, predictor.prior.log_shares());
}

}  // namespace sidelight
