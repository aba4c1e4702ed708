#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "sidelight/nn/network.hpp"

namespace sidelight::nn {

inline constexpr std::size_t max_parameters = 500'000'000;

// One trace's values between two layers, position by position with the channels of each together. An image has a row
// of `breadth` pixels at each position, which layers in one dimension see as so many more channels.
struct Shape {
  std::size_t length = 1;
  std::size_t channels = 1;
  std::size_t breadth = 1;

  std::size_t size() const { return length * breadth * channels; }
};

// A layer with its sizes and its place among the parameters. Their order is:
//   dense              weights[unit][input], bias[unit]
//   convolution        weights[tap][channel][filter], bias[filter]
//   convolution_2d     weights[row][column][channel][filter], bias[filter]
//   bidirectional_gru  forwards, then backwards: weights[channel][gate][unit] and bias[gate][unit] for the input, then
//                      the same for the state. The gates are reset, update and candidate.
//   batch_norm         gain, shift, running mean and running variance, each [channel]
//   layer_norm         gain and shift, each [channel]
struct PlannedLayer : Layer {
  Shape input;
  Shape output;
  std::size_t first_parameter = 0;
  std::size_t parameters = 0;

  // The inputs that each unit or filter weighs.
  std::size_t fan_in() const;

  // The zeros before and after the input of a convolution in one dimension. Under "same" the odd one comes after.
  std::array<std::size_t, 2> padded_ends() const {
    if (padding) return {*padding, *padding};
    const std::size_t reach = (output.length - 1) * stride + window;
    const std::size_t total = reach - std::min(reach, input.length);
    return {total / 2, total - total / 2};
  }
};

// A network laid out for a trace length and a number of classes, with its output layer. A pool that is longer than its
// input shrinks to fit, so that any network takes traces of any length.
struct Plan {
  Plan(const Network& network, Shape shape, std::size_t classes);
  Plan(const Network& network, std::size_t samples, std::size_t classes) : Plan(network, Shape{samples}, classes) {}

  std::size_t samples() const { return input.size(); }
  std::size_t classes() const { return layers.back().width; }
  std::size_t parameters() const { return layers.back().first_parameter + layers.back().parameters; }
  std::size_t trainable_parameters() const;
  std::size_t multiply_adds() const;

  // Such a first pool is done as the traces are standardised.
  bool starts_by_halving() const {
    const PlannedLayer& first = layers.front();
    return first.kind == LayerKind::average_pool && first.window == 2 && first.input.channels == 1;
  }

  Shape input;
  std::vector<PlannedLayer> layers;
  InitialWeights initial_weights;
};

// Random weights. The output's bias starts at the log of `prior`, so that an untrained network claims no knowledge.
std::vector<float> initial_parameters(const Plan& plan, std::span<const double> prior, std::uint64_t seed);

}  // namespace sidelight::nn
