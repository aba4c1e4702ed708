#include "layers.hpp"

#include <ATen/Functions.h>
#include <ATen/TensorOperators.h>

// Between layers, values are [row][position][pixel][channel], as in the cpu engine. To cuDNN that is channels-last.
namespace sidelight::nn::torch {
namespace {

using at::Tensor;
using Tensors = std::vector<Tensor>;

std::vector<std::int64_t> sizes(std::initializer_list<std::size_t> each) { return {each.begin(), each.end()}; }

std::vector<std::int64_t> piece_sizes(const PlannedLayer& layer) {
  const std::size_t channels = layer.input.channels;
  const std::size_t gates = 3 * layer.width;
  const std::size_t of_state = layer.width * gates;
  switch (layer.kind) {
    case LayerKind::dense:
    case LayerKind::convolution:
    case LayerKind::convolution_2d: return sizes({layer.parameters - layer.width, layer.width});
    case LayerKind::bidirectional_gru:
      return sizes({channels * gates, gates, of_state, gates, channels * gates, gates, of_state, gates});
    case LayerKind::batch_norm:
    case LayerKind::layer_norm: return sizes({channels, channels});
    default: return {};
  }
}

Tensor convolve(const PlannedLayer& layer, const Tensor& in, const Tensors& own) {
  const bool image = layer.kind == LayerKind::convolution_2d;
  const auto [before, after] = layer.padded_ends();
  const std::size_t padding = image ? layer.padding.value_or(0) : before;
  Tensor rows = image ? in : in.transpose(1, 2);
  if (!image && after > before) rows = at::constant_pad_nd(rows, sizes({0, 0, 0, after - before}));
  const Tensor weights =
      own[0].view(sizes({image ? layer.window : 1, layer.window, layer.input.channels, layer.width}));
  return at::conv2d(rows.permute({0, 3, 1, 2}),
                    weights.permute({3, 2, 0, 1}).contiguous(at::MemoryFormat::ChannelsLast), own[1],
                    sizes({1, layer.stride}), sizes({image ? padding : 0, padding}))
      .permute({0, 2, 3, 1});
}

Tensor recur(const PlannedLayer& layer, const Tensor& in, const Tensors& own) {
  const std::int64_t gates = 3 * layer.width;
  Tensors weights;
  for (const std::size_t first : {0, 4}) {
    weights.insert(weights.end(), {own[first].view({-1, gates}).t().contiguous(),
                                   own[first + 2].view({-1, gates}).t().contiguous(), own[first + 1], own[first + 3]});
  }
  const Tensor start = at::zeros({2, in.size(0), gates / 3}, in.options());
  return std::get<0>(at::gru(in.squeeze(2), start, weights, true, 1, 0, at::GradMode::is_enabled(), true, true));
}

// The last window takes the positions that are left over.
Tensor pool(const PlannedLayer& layer, const Tensor& in) {
  const auto over = [&](std::size_t first, std::size_t windows, std::size_t window) {
    const Tensor own = in.narrow(1, first, windows * window).unflatten(1, sizes({windows, window}));
    return layer.kind == LayerKind::average_pool ? own.mean(2) : std::get<0>(own.max(2));
  };
  if (layer.input.length % layer.window == 0) return over(0, layer.output.length, layer.window);
  const std::size_t last = (layer.output.length - 1) * layer.window;
  return at::cat({over(0, layer.output.length - 1, layer.window), over(last, 1, layer.input.length - last)}, 1);
}

Tensor activate(const Layer& layer, const Tensor& in) {
  switch (layer.activation) {
    case Activation::relu: return in.relu();
    case Activation::leaky_relu: return at::leaky_relu(in, layer.slope);
    case Activation::elu: return at::elu(in);
    case Activation::selu: return at::selu(in);
    case Activation::gelu: return at::gelu(in);
    case Activation::silu: return at::silu(in);
    case Activation::tanh: return in.tanh();
    case Activation::sigmoid: return in.sigmoid();
    case Activation::none: break;
  }
  return in;
}

// The gap is filled with zeros.
Tensor shifted(const Tensor& in, const Tensor& shifts) {
  const Tensor from = at::arange(in.size(1), shifts.options()) - shifts.unsqueeze(1);
  const Tensor inside = from.clamp(0, in.size(1) - 1);
  const auto spread = [&](const Tensor& by_position) { return by_position.view({-1, in.size(1), 1, 1}).expand_as(in); };
  return in.gather(1, spread(inside)) * spread(inside == from);
}

}  // namespace

Layers::Layers(const Plan& plan, Tensor parameters) : plan_(plan), parameters_(std::move(parameters)) {
  for (const PlannedLayer& layer : plan.layers) {
    Tensors& own = by_layer_.emplace_back();
    for (std::int64_t first = layer.first_parameter; const std::int64_t size : piece_sizes(layer)) {
      const bool decays = layer.kind == LayerKind::dense && own.empty();
      // With a version counter of its own, so that a change to the running statistics does not void it.
      own.push_back(parameters_.narrow(0, first, size).variable_data().set_requires_grad(true));
      pieces_.push_back({first, own.back(), decays});
      first += size;
    }
  }
}

Tensor Layers::apply(std::size_t place, const Tensor& in, bool training, const at::Generator& generator) const {
  const PlannedLayer& layer = plan_.layers[place];
  const Tensors& own = by_layer_[place];
  const std::int64_t channels = layer.input.channels;
  switch (layer.kind) {
    case LayerKind::dense: return at::linear(in.flatten(1), own[0].view({own[1].size(0), -1}), own[1]);
    case LayerKind::convolution:
    case LayerKind::convolution_2d: return convolve(layer, in, own);
    case LayerKind::bidirectional_gru: return recur(layer, in, own);
    case LayerKind::batch_norm: {
      // One value has no variance to remember.
      const auto running = [&](std::size_t index) {
        const Tensor stored = parameters_.narrow(0, layer.first_parameter + index * channels, channels);
        return training && in.numel() == channels ? Tensor() : stored.variable_data();
      };
      return at::batch_norm(in.reshape({-1, channels}), own[0], own[1], running(2), running(3), training,
                            batch_norm_momentum, batch_norm_epsilon, false);
    }
    case LayerKind::layer_norm: return at::layer_norm(in, {channels}, own[0], own[1], layer.epsilon);
    case LayerKind::average_pool:
    case LayerKind::max_pool: return pool(layer, in);
    case LayerKind::max_pool_2d:
      return at::max_pool2d(in.permute({0, 3, 1, 2}), sizes({layer.window, layer.window})).permute({0, 2, 3, 1});
    case LayerKind::crop: return in.narrow(1, 0, layer.output.length);
    case LayerKind::dropout: {
      const double kept = 1 - layer.dropout_rate;
      return training ? in * at::empty_like(in).bernoulli_(kept, generator).div_(kept) : in;
    }
    case LayerKind::activation: break;
  }
  return activate(layer, in);
}

Tensor Layers::logits(Tensor values, bool training, const Tensor& shifts, const at::Generator& generator) const {
  const std::size_t rows = values.size(0);
  for (std::size_t place = 0; place < plan_.layers.size(); ++place) {
    const Shape& shape = plan_.layers[place].input;
    values = values.reshape(sizes({rows, shape.length, shape.breadth, shape.channels}));
    if (shifts.defined() && place == (plan_.starts_by_halving() ? 1U : 0U)) values = shifted(values, shifts);
    values = apply(place, values, training, generator);
  }
  return values;
}

}  // namespace sidelight::nn::torch
