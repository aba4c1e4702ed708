#pragma once

#include "sidelight/model/model.hpp"

namespace sidelight {

// log q(l | x) / p(l), as [trace][class] in the classes of `leakage`.
Matrix evidence_of(const Member& member, const Leakage& leakage, const Standardisation& standardisation,
                   TraceStream& traces, const Runtime& runtime);

// Traces as a model's members take them.
class ModelInput {
 public:
  // The model and the runtime must outlive this.
  ModelInput(const Model& model, const TraceSet& traces, std::size_t memory, const Runtime& runtime);

  TraceStream& stream(bool aligned) { return aligned ? aligned_.value() : recorded_; }

  TraceStream& untransformed() { return untransformed_ ? *untransformed_ : recorded_; }

  // Log-probabilities, as [trace][class]. The predictor need not be the model's own.
  Matrix predict(const Predictor& predictor);

 private:
  const Model& model_;
  const Runtime& runtime_;
  TraceStream recorded_;
  std::optional<TraceStream> aligned_;
  std::optional<TraceStream> untransformed_;
};

}  // namespace sidelight
