#pragma once

#include "sidelight/model/json.hpp"
#include "sidelight/model/model.hpp"

namespace sidelight {

Json history_of(const std::vector<nn::Epoch>& epochs);
std::vector<nn::Epoch> history_from(const Json& history);

Json to_json(const nn::TrainingOptions& training);
Json to_json(const LeftOut& left_out);

// Everything about a model but its large arrays. Model files and results both carry it.
Json manifest_of(const Model& model);

// The parts of a manifest, read back without their arrays. These throw on anything missing or of the wrong kind.
Provenance provenance_from(const Json& manifest);
std::vector<Predictor> predictors_from(const Json& manifest);

}  // namespace sidelight
