#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sidelight/core/names.hpp"

namespace sidelight::nn {

enum class Activation { none, relu, leaky_relu, elu, selu, gelu, silu, tanh, sigmoid };

inline constexpr auto activation_names = make_names<Activation>("activation", {{"relu", Activation::relu},
                                                                               {"leaky-relu", Activation::leaky_relu},
                                                                               {"elu", Activation::elu},
                                                                               {"selu", Activation::selu},
                                                                               {"gelu", Activation::gelu},
                                                                               {"silu", Activation::silu},
                                                                               {"tanh", Activation::tanh},
                                                                               {"sigmoid", Activation::sigmoid}});

enum class LayerKind {
  dense,
  convolution,
  convolution_2d,
  bidirectional_gru,
  batch_norm,
  layer_norm,
  average_pool,
  max_pool,
  max_pool_2d,
  crop,
  dropout,
  activation
};

struct Layer {
  LayerKind kind = LayerKind::dense;
  // A dense layer's units, a convolution's filters, or a recurrent layer's units in each direction.
  std::size_t width = 0;
  // A filter's length, a pool's, or the positions that a crop keeps.
  std::size_t window = 1;
  std::size_t stride = 1;
  // Zeros on each side of a convolution's input. If absent, an image has none, and a trace is padded as Keras's "same".
  std::optional<std::size_t> padding{};
  double dropout_rate = 0;
  // Of a leaky ReLU, below zero.
  double slope = 0.01;
  // Of a layer normalisation. The default is PyTorch's, with which the detector was published.
  double epsilon = 1e-5;
  Activation activation = Activation::none;
};

// Keras's epsilon, with which the presets were published. The momentum is PyTorch's, since Keras's 0.01 would leave the
// running values far behind on a small set.
inline constexpr float batch_norm_epsilon = 1e-3F;
inline constexpr float batch_norm_momentum = 0.1F;

enum class InitialWeights { he_uniform, glorot_uniform };

// A network as data. Its last layer, a dense one with a softmax over the classes, is implied.
struct Network {
  std::vector<Layer> layers;
  InitialWeights initial_weights = InitialWeights::he_uniform;
};

// A preset's name, or layers such as "conv(16,50) selu batchnorm avgpool(50) dense(10) selu".
Network parse_network(std::string_view text);

// Text that parses to the same layers.
std::string describe(const Network& network);

std::string preset_list();

}  // namespace sidelight::nn
