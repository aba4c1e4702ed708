#include "sidelight/nn/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight::nn {
namespace {

bool has_weights(const Layer& layer) {
  return layer.kind == LayerKind::dense || layer.kind == LayerKind::convolution ||
         layer.kind == LayerKind::convolution_2d;
}

Shape convolved(const Layer& layer, Shape image) {
  const std::size_t border = 2 * layer.padding.value_or(0) + 1;
  if (std::min(image.length, image.breadth) + border <= layer.window) {
    throw UsageError(fmt::format("a conv2d of size {} does not fit its input of {} × {}; use a smaller or padded one",
                                 layer.window, image.length, image.breadth));
  }
  return {image.length + border - layer.window, layer.width, image.breadth + border - layer.window};
}

std::size_t convolved_length(const Layer& layer, std::size_t length) {
  if (!layer.padding) return divide_up(length, layer.stride);
  if (length + 2 * *layer.padding < layer.window) {
    throw UsageError(fmt::format("a conv of length {} does not fit its input of {}; use a shorter or padded one",
                                 layer.window, length));
  }
  return (length + 2 * *layer.padding - layer.window) / layer.stride + 1;
}

PlannedLayer lay_out(const Layer& layer, Shape input, std::size_t first_parameter) {
  const bool keeps_image = layer.kind == LayerKind::convolution_2d || layer.kind == LayerKind::max_pool_2d ||
                           layer.kind == LayerKind::activation || layer.kind == LayerKind::dropout;
  if (!keeps_image) input = {input.length, input.breadth * input.channels};
  PlannedLayer planned{layer, input, input, first_parameter};
  switch (layer.kind) {
    case LayerKind::dense: planned.output = {1, layer.width}; break;
    case LayerKind::convolution: planned.output = {convolved_length(layer, input.length), layer.width}; break;
    case LayerKind::convolution_2d: planned.output = convolved(layer, input); break;
    case LayerKind::bidirectional_gru:
      planned.output.channels = 2 * layer.width;
      planned.parameters = 2 * (input.channels + layer.width + 2) * 3 * layer.width;
      break;
    case LayerKind::batch_norm: planned.parameters = 4 * input.channels; break;
    case LayerKind::layer_norm: planned.parameters = 2 * input.channels; break;
    case LayerKind::average_pool:
    case LayerKind::max_pool:
      planned.window = std::min(layer.window, input.length);
      planned.output.length = input.length / planned.window;
      break;
    case LayerKind::crop: planned.output.length = std::min(layer.window, input.length); break;
    case LayerKind::max_pool_2d:
      planned.window = std::min({layer.window, input.length, input.breadth});
      planned.output = {input.length / planned.window, input.channels, input.breadth / planned.window};
      break;
    default: break;
  }
  if (has_weights(layer)) {
    planned.parameters = (std::min(planned.fan_in(), max_parameters) + 1) * layer.width;
  }
  if (first_parameter + planned.parameters > max_parameters || planned.output.size() > max_parameters) {
    throw Error(
        fmt::format("the network needs more than {} parameters or values in a layer for traces this long; "
                    "start it with a longer pool, or use smaller layers",
                    with_commas(max_parameters)));
  }
  return planned;
}

}  // namespace

std::size_t PlannedLayer::fan_in() const {
  switch (kind) {
    case LayerKind::dense: return input.size();
    case LayerKind::convolution_2d: return window * window * input.channels;
    case LayerKind::bidirectional_gru: return 3 * (input.channels + width);
    default: return window * input.channels;
  }
}

Plan::Plan(const Network& network, Shape shape, std::size_t classes)
    : input(shape), initial_weights(network.initial_weights) {
  const auto append = [&](const Layer& layer) {
    layers.push_back(layers.empty() ? lay_out(layer, input, 0) : lay_out(layer, layers.back().output, parameters()));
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
    const bool multiplies = has_weights(layer) || layer.kind == LayerKind::bidirectional_gru;
    count += multiplies ? layer.fan_in() * layer.output.size() : layer.input.size();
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
    } else if (layer.kind == LayerKind::layer_norm) {
      std::fill_n(own, layer.input.channels, 1.0F);
    } else if (layer.kind == LayerKind::bidirectional_gru) {
      std::generate_n(own, layer.parameters, [&] { return (2 * random.uniform() - 1) / std::sqrt(layer.width); });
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
