#pragma once

#include <filesystem>

#include "sidelight/nn/plan.hpp"

namespace sidelight::exchange {

// A network that was trained elsewhere, in Sidelight's layers.
struct ForeignNetwork {
  nn::Shape input;
  // It takes (x − mean) × scale, for each value of the input.
  std::vector<double> mean;
  std::vector<double> scale;
  // Without its output layer.
  nn::Network network{};
  std::size_t classes = 0;
  std::vector<float> parameters{};

  nn::Plan plan() const { return {network, input, classes}; }
};

// From Keras's HDF5 or from ONNX. Throws, with its name, for a layer that has no equal here.
ForeignNetwork read_network(const std::filesystem::path& path);

ForeignNetwork read_keras(const std::filesystem::path& path);
ForeignNetwork read_onnx(const std::filesystem::path& path);

}  // namespace sidelight::exchange
