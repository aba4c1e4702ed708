#pragma once

#include <nlohmann/json.hpp>

#include "sidelight/model/model.hpp"

namespace sidelight {

using Json = nlohmann::ordered_json;

Json to_json(const LeftOut& left_out);

// Everything about a model but its large arrays. Model files and results both carry it.
Json manifest_of(const Model& model);

// The parts of a manifest, read back. These throw on anything missing or of the wrong kind.
Provenance provenance_from(const Json& manifest);
// `entry` is one of the manifest's predictors.
Predictor predictor_from(const Json& entry, Standardisation standardisation, std::vector<float> parameters);

// Text that is not valid UTF-8, as a file's name may be, is kept as far as it can be.
std::string to_text(const Json& json);

}  // namespace sidelight
