#pragma once

#include "sidelight/model/model.hpp"

namespace sidelight::exchange {

// An ONNX file's bytes. It takes `traces` as recorded, and gives `byte_N` for each predictor: the probabilities of its
// labels. Throws, with its name, for a transform that is not affine; `name` is what that error calls the model.
std::string onnx_of(const Model& model, const std::string& name);

// It takes `images`, with pixels from 0 to 1, and gives `probabilities`.
std::string onnx_of(const nn::Plan& plan, std::span<const float> parameters);

}  // namespace sidelight::exchange
