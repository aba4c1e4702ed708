#include "sidelight/testbed/quantisation.hpp"

#include <cmath>

#include "sidelight/testbed/accelerator.hpp"

namespace sidelight::testbed {
namespace {

using Kind = IntegerLayer::Kind;

// Returns the size of one step of the accumulators.
double quantise_weights(IntegerLayer& layer, std::span<const float> parameters, double input_step) {
  const std::size_t kernels = layer.output.channels;
  const std::size_t fan_in = layer.taps() * layer.input.channels;
  const auto [lowest, highest] = std::ranges::minmax(parameters.first(kernels * fan_in));
  const double weight_step = std::max({-lowest, highest, 1e-20F}) / 127.0;
  for (std::size_t kernel = 0; kernel < kernels; ++kernel) {
    for (std::size_t i = 0; i < fan_in; ++i) {
      const float weight = parameters[layer.kind == Kind::dense ? kernel * fan_in + i : i * kernels + kernel];
      layer.weights.push_back(std::lround(weight / weight_step));
    }
    const double bias = parameters[kernels * fan_in + kernel] / (weight_step * input_step);
    layer.offsets.push_back(std::lround(std::clamp(-bias, -2e9, 2e9)));
  }
  return weight_step * input_step;
}

// Brings the peak to 127 with a multiplier of 15 bits, and returns the factor that this comes to.
double fit_range(IntegerLayer& layer, std::int64_t peak) {
  int exponent = 0;
  const double fraction = std::frexp(127.0 / std::max<std::int64_t>(peak, 1), &exponent);
  layer.multiplier = static_cast<std::int32_t>(std::ldexp(fraction, 15));
  layer.shift = 15 - exponent;
  return std::ldexp(layer.multiplier, exponent - 15);
}

}  // namespace

IntegerNetwork map_to_accelerator(const nn::Plan& plan) {
  IntegerNetwork network;
  // A dense layer's plan has lost the rows of its input.
  nn::Shape shape = plan.input;
  for (const nn::PlannedLayer& layer : plan.layers) {
    if (layer.kind == nn::LayerKind::convolution_2d) {
      network.push_back(
          {Kind::convolution, shape, layer.output, layer.window, layer.window, layer.padding.value_or(0)});
    } else if (layer.kind == nn::LayerKind::dense) {
      network.push_back({Kind::dense, shape, layer.output, shape.length, shape.breadth});
    } else if (layer.kind == nn::LayerKind::max_pool_2d) {
      network.push_back({Kind::pool, shape, layer.output, layer.window, layer.window});
    } else if (layer.activation == nn::Activation::relu) {
      if (network.empty() || !network.back().has_weights()) network.push_back({Kind::relu, shape, shape});
      network.back().relu = true;
    } else if (layer.kind != nn::LayerKind::dropout) {
      throw UsageError("the accelerator cannot run '" + nn::describe(nn::Network{{layer}}) +
                       "'; build the victim from conv2d, maxpool2d, dense, relu and dropout");
    }
    shape = layer.output;
  }
  return network;
}

IntegerNetwork quantise(const nn::Plan& plan, std::span<const float> parameters, const Images& calibration) {
  IntegerNetwork network = map_to_accelerator(plan);
  std::vector<Activations> values(calibration.count(), Activations(calibration.shape.size()));
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::ranges::transform(calibration.image(i), values[i].begin(), quantise_pixel);
  }
  double step = 1.0 / 127;
  for (IntegerLayer& layer : network) {
    const auto run = [&](const Activations& input) {
      Activity unused;
      return run_layer(layer, input, unused);
    };
    if (layer.has_weights()) {
      step = quantise_weights(layer, parameters, step);
      parameters = parameters.subspan(layer.weights.size() + layer.offsets.size());
      std::int64_t peak = 0;
      for (const Activations& input : values) peak = std::max(peak, run(input).peak);
      step /= fit_range(layer, peak);
    }
    for (Activations& own : values) own = run(own).values;
  }
  return network;
}

}  // namespace sidelight::testbed
