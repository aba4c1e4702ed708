#include "sidelight/testbed/architecture.hpp"

#include "sidelight/core/text.hpp"
#include "sidelight/testbed/accelerator.hpp"
#include "sidelight/testbed/quantisation.hpp"

namespace sidelight::testbed {
namespace {

using nn::LayerKind;

// The output layer and the softmax make up the paper's 18.
constexpr std::size_t most_hidden_layers = 16;
constexpr std::size_t draws_at_each_depth = 2000;

// Section 4 of the paper: 12 convolutions, 4 pools and 5 dense layers.
std::vector<nn::Layer> menu() {
  std::vector<nn::Layer> layers;
  for (const std::size_t window : {2, 3, 4, 5}) {
    for (const std::size_t width : {10, 20, 30}) layers.push_back({LayerKind::convolution_2d, width, window});
    layers.push_back({LayerKind::max_pool_2d, 0, window});
  }
  for (const std::size_t width : {100, 200, 300, 400, 500}) layers.push_back({LayerKind::dense, width});
  return layers;
}

// A ReLU follows each layer that has weights.
nn::Network draw_layers(std::size_t depth, std::size_t side, Random& random) {
  const std::vector<nn::Layer> choices = menu();
  nn::Network network;
  while (network.layers.size() < depth) {
    const nn::Layer& layer = choices[random.below(choices.size())];
    if (layer.window > side) continue;
    network.layers.push_back(layer);
    if (layer.kind == LayerKind::max_pool_2d) {
      side /= layer.window;
      continue;
    }
    side = layer.kind == LayerKind::dense ? 1 : side + 1 - layer.window;
    network.layers.push_back({.kind = LayerKind::activation, .activation = nn::Activation::relu});
  }
  network.layers.resize(depth);
  return network;
}

}  // namespace

nn::Network draw_architecture(nn::Shape image, std::size_t classes, std::size_t clocks, Random& random) {
  // The depth is drawn first, or the limit would leave hardly any deep networks.
  for (std::size_t depth = random.below(most_hidden_layers + 1) + 1; depth-- > 0;) {
    for (std::size_t draw = 0; draw < draws_at_each_depth; ++draw) {
      nn::Network network = draw_layers(depth, std::min(image.length, image.breadth), random);
      if (inference_clocks({network, image, classes}) <= clocks) return network;
    }
  }
  throw UsageError("no victim finishes within " + counted(clocks, "clock") + "; raise --clocks");
}

std::size_t inference_clocks(const nn::Plan& plan) { return count_clocks(map_to_accelerator(plan)); }

}  // namespace sidelight::testbed
