#include "sidelight/nn/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight::nn {
namespace {

bool has_weights(const Layer& layer) { return layer.kind == LayerKind::dense || layer.kind == LayerKind::convolution; }

PlannedLayer lay_out(const Layer& layer, Shape input, std::size_t first_parameter) {
  PlannedLayer planned{layer, input, input, first_parameter};
  switch (layer.kind) {
    case LayerKind::dense: planned.output = {1, layer.width}; break;
    case LayerKind::convolution: planned.output = {divide_up(input.length, layer.stride), layer.width}; break;
    case LayerKind::batch_norm: planned.parameters = 4 * input.channels; break;
    case LayerKind::average_pool:
    case LayerKind::max_pool:
      planned.window = std::min(layer.window, input.length);
      planned.output.length = input.length / planned.window;
      break;
    default: break;
  }
  if (has_weights(layer)) planned.parameters = (planned.fan_in() + 1) * layer.width;
  if (first_parameter + planned.parameters > max_parameters || planned.output.size() > max_parameters) {
    throw Error(
        fmt::format("the network needs more than {} parameters or values in a layer for traces this long; "
                    "start it with a longer pool, or use smaller layers",
                    with_commas(max_parameters)));
  }
  return planned;
}

}  // namespace

Plan::Plan(const Network& network, std::size_t samples, std::size_t classes)
    : initial_weights(network.initial_weights) {
  const auto append = [&](const Layer& layer) {
    layers.push_back(layers.empty() ? lay_out(layer, {samples, 1}, 0)
                                    : lay_out(layer, layers.back().output, parameters()));
  };
  for (const Layer& layer : network.layers) append(layer);
  append({.kind = LayerKind::dense, .width = classes});
}

std::size_t Plan::trainable_parameters() const {
  std::size_t count = 0;
  for (const PlannedLayer& layer : layers) {
    count += layer.kind == LayerKind::batch_norm ? layer.parameters / 2 : layer.parameters;
  }
  return count;
}

std::size_t Plan::multiply_adds() const {
  std::size_t count = 0;
  for (const PlannedLayer& layer : layers) {
    count += has_weights(layer) ? layer.fan_in() * layer.output.size() : layer.input.size();
  }
  return count;
}

std::vector<float> initial_parameters(const Plan& plan, std::span<const double> prior, std::uint64_t seed) {
  std::vector<float> parameters(plan.parameters());
  Random random(seed, Stream::weights);
  for (const PlannedLayer& layer : plan.layers) {
    float* own = parameters.data() + layer.first_parameter;
    if (layer.kind == LayerKind::batch_norm) {
      std::fill_n(own, layer.input.channels, 1.0F);
      std::fill_n(own + 3 * layer.input.channels, layer.input.channels, 1.0F);
    } else if (has_weights(layer)) {
      const bool glorot = plan.initial_weights == InitialWeights::glorot_uniform || &layer == &plan.layers.back();
      const double limit = std::sqrt(6.0 / (layer.fan_in() + (glorot ? layer.window * layer.width : 0)));
      std::generate_n(own, layer.fan_in() * layer.width, [&] { return (2 * random.uniform() - 1) * limit; });
    }
  }
  std::ranges::transform(prior, parameters.end() - plan.classes(),
                         [](double share) { return std::log(std::max(share, 1e-6)); });
  return parameters;
}

}  // namespace sidelight::nn
