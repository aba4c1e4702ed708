#include "sidelight/model/exchange/draft.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sidelight/core/parallel.hpp"

namespace sidelight::exchange {
namespace {

using nn::LayerKind;

// Channels are last, so values for one or for each channel repeat along the rest.
double value_at(const std::vector<double>& values, std::size_t place) { return values[place % values.size()]; }

double offset_at(const Affine& map, std::size_t place) {
  return value_at(map.shift, place) - value_at(map.centre, place) * value_at(map.gain, place);
}

bool repeats(const Affine& map, std::size_t channels) {
  return std::ranges::all_of(std::array{&map.gain, &map.centre, &map.shift}, [&](const std::vector<double>* values) {
    return values->size() <= channels || std::equal(values->begin() + channels, values->end(), values->begin());
  });
}

}  // namespace

Sweep Sweep::keeping(std::size_t length) const {
  const std::size_t needed = (divide_up(length, std::max<std::size_t>(stride, 1)) - 1) * stride + reach();
  const std::size_t total = needed - std::min(needed, length);
  return {size, stride, dilation, total / 2, total - total / 2};
}

Affine Affine::of_batch_norm(const Weights& gain, const Weights& shift, const Weights& mean, const Weights& variance,
                             double epsilon) {
  Affine map{{}, {mean.begin(), mean.end()}, {shift.begin(), shift.end()}};
  for (std::size_t c = 0; c < std::min(gain.size(), variance.size()); ++c)
    map.gain.push_back(gain[c] / std::sqrt(variance[c] + epsilon));
  return map;
}

Weights transposed(const Weights& values, std::size_t rows, std::size_t columns) {
  Weights turned(values.size());
  const std::size_t block = rows * columns;
  for (std::size_t first = 0; block > 0 && first + block <= values.size(); first += block) {
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t column = 0; column < columns; ++column)
        turned[first + column * rows + row] = values[first + row * columns + column];
    }
  }
  return turned;
}

Draft::Draft(std::string file, nn::Shape input) : file_(std::move(file)), result_{input, {}, {}}, shape_(input) {
  if (input.channels != 1) refuse("more than one channel");
  if (input.size() == 0 || 1.0 * input.length * input.breadth > 1e8)
    refuse("no fixed size, or over 100 million values");
  result_.mean.resize(input.size(), 0);
  result_.scale.resize(input.size(), 1);
}

void Draft::begin(std::string_view kind, std::string_view name) {
  layer_ = fmt::format("its layer {:.60}{}", kind, name.empty() ? "" : fmt::format(" ('{:.60}')", name));
}

void Draft::refuse(std::string_view feature) const {
  throw Error(file_, fmt::format("{}{} is not supported; docs/models.md lists what is, and `sidelight attack` takes "
                                 "any network's probabilities as an npy file",
                                 layer_, feature.empty() ? "" : fmt::format(", with {},", feature)));
}

bool Draft::reshape_input(nn::Shape shape) {
  if (!layers_.empty() || shape.channels != 1 || shape.size() != shape_.size()) return false;
  result_.input = shape_ = shape;
  return true;
}

void Draft::check_open() const {
  if (ended_) refuse("a softmax before it");
  if (pending_) refuse("a scaling before it that differs along the trace");
}

void Draft::add(const nn::Layer& layer, Weights parameters) {
  check_open();
  if (layer.window == 0 || layer.stride == 0 || std::max({layer.width, layer.window, layer.stride}) > 1'000'000)
    refuse("a size of zero or over a million");
  const nn::PlannedLayer planned = nn::Plan({{layer}}, shape_, 1).layers.front();
  if (planned.parameters != parameters.size() || planned.output.size() == 0)
    refuse("weights that do not fit its input");
  if (!std::ranges::all_of(parameters, [](float value) { return std::isfinite(value); }))
    throw Error(file_, layer_ + " has weights that are not finite; train the network again");
  layers_.push_back(layer);
  parameters_.push_back(std::move(parameters));
  shape_ = planned.output;
}

void Draft::add_with_bias(const nn::Layer& layer, Weights weights, const Weights& bias) {
  weights.insert(weights.end(), bias.begin(), bias.end());
  if (bias.empty()) weights.resize(weights.size() + layer.width);
  add(layer, std::move(weights));
}

void Draft::dense(Weights weights, const Weights& bias, std::size_t units) {
  const std::size_t inputs = shape_.size();
  const std::optional<Affine> before = std::exchange(pending_, std::nullopt);
  add_with_bias({.kind = LayerKind::dense, .width = units}, std::move(weights), bias);
  Weights& own = parameters_.back();
  for (std::size_t unit = 0; before && unit < units; ++unit) {
    double offset = 0;
    for (std::size_t i = 0; i < inputs; ++i) {
      offset += own[unit * inputs + i] * offset_at(*before, i);
      own[unit * inputs + i] *= value_at(before->gain, i);
    }
    own[units * inputs + unit] += offset;
  }
}

void Draft::convolve(const Weights& weights, const Weights& bias, std::size_t filters, std::span<const Sweep> sweeps) {
  const Sweep& sweep = sweeps.front();
  if (std::max(sweep.before, sweep.after) >= sweep.reach()) refuse("more padding than its filter is long");
  if (sweeps.size() == 2) {
    if (sweep != sweeps.back() || sweep.stride != 1 || sweep.dilation != 1 || sweep.before != sweep.after)
      refuse("a stride, a dilation, uneven padding or a filter that is not square");
    return add_with_bias(
        {.kind = LayerKind::convolution_2d, .width = filters, .window = sweep.size, .padding = sweep.before}, weights,
        bias);
  }
  const bool same = sweep == sweep.keeping(shape_.length);
  if (!same && sweep.before != sweep.after) refuse("causal or uneven padding");
  const std::size_t tap = shape_.channels * filters;
  if (shape_.breadth != 1 || weights.size() != sweep.size * tap || sweep.dilation > 1000)
    refuse("weights that do not fit its input");
  // A dilated filter is a longer one with gaps.
  Weights spread(sweep.reach() * tap);
  for (std::size_t i = 0; i < sweep.size; ++i) std::copy_n(&weights[i * tap], tap, &spread[i * sweep.dilation * tap]);
  add_with_bias({.kind = LayerKind::convolution,
                 .width = filters,
                 .window = sweep.reach(),
                 .stride = sweep.stride,
                 .padding = same ? std::nullopt : std::optional(sweep.before)},
                std::move(spread), bias);
}

void Draft::pool(bool largest, std::span<const Sweep> sweeps) {
  const Sweep& sweep = sweeps.front();
  const bool image = sweeps.size() == 2;
  if (sweep.size == 0 || sweep.size > std::min(shape_.length, image ? shape_.breadth : SIZE_MAX))
    refuse("a window that does not fit its input");
  const bool once = sweep.size == shape_.length && (!image || sweep.size == shape_.breadth);
  if (sweep != Sweep{sweep.size, once ? sweep.stride : sweep.size})
    refuse("padding, or a stride other than its window");
  if (image && (!largest || sweep != sweeps.back())) refuse("an average or an oblong window over an image");
  if (image) return add({.kind = LayerKind::max_pool_2d, .window = sweep.size});
  // Other frameworks drop what is left over.
  if (shape_.length % sweep.size != 0) crop(shape_.length - shape_.length % sweep.size);
  add({.kind = largest ? LayerKind::max_pool : LayerKind::average_pool, .window = sweep.size});
}

void Draft::recur(std::span<const Weights, 8> weights, std::size_t units) {
  Weights all;
  for (const Weights& part : weights) {
    if (units == 0 || part.size() % (3 * units) != 0) refuse("weights that do not fit its input");
    all.insert(all.end(), part.begin(), part.end());
    if (part.empty()) all.resize(all.size() + 3 * units);
  }
  for (std::size_t at = 0; at < all.size(); at += 3 * units)
    std::swap_ranges(&all[at], &all[at + units], &all[at + units]);
  add({.kind = LayerKind::bidirectional_gru, .width = units}, std::move(all));
}

void Draft::layer_norm(const Weights& gain, const Weights& shift, double epsilon) {
  if (shape_.breadth != 1 || gain.size() != shape_.channels) refuse("more than the channels of a trace to normalise");
  Weights both = gain;
  both.insert(both.end(), shift.begin(), shift.end());
  both.resize(2 * gain.size());
  add({.kind = LayerKind::layer_norm, .epsilon = std::max(epsilon, 1e-30)}, std::move(both));
}

void Draft::scale_input(const Affine& map) {
  for (std::size_t i = 0; i < result_.mean.size(); ++i) {
    const double offset = offset_at(map, i);
    result_.scale[i] *= value_at(map.gain, i);
    if (offset != 0) result_.mean[i] -= offset / result_.scale[i];
    if (!std::isfinite(result_.mean[i] + result_.scale[i])) refuse("a scale of zero or infinity");
  }
}

void Draft::fold_back(const Affine& map) {
  Weights& own = parameters_.back();
  const std::size_t width = layers_.back().width;
  const std::size_t weights = own.size() - width;
  for (std::size_t i = 0; i < weights; ++i)
    own[i] *= value_at(map.gain, last_is(LayerKind::dense) ? i / (weights / width) : i % width);
  for (std::size_t c = 0; c < width; ++c)
    own[weights + c] = own[weights + c] * value_at(map.gain, c) + offset_at(map, c);
}

void Draft::affine(const Affine& map) {
  check_open();
  for (const std::vector<double>* values : {&map.gain, &map.centre, &map.shift}) {
    if (values->size() != 1 && values->size() != shape_.channels && values->size() != shape_.size())
      refuse("weights that do not fit its input");
    if (!std::ranges::all_of(*values, [](double value) { return std::isfinite(value); })) refuse("a scale of infinity");
  }
  if (layers_.empty()) return scale_input(map);
  const bool by_channel = repeats(map, shape_.channels);
  if (by_channel &&
      (last_is(LayerKind::dense) || last_is(LayerKind::convolution) || last_is(LayerKind::convolution_2d)))
    return fold_back(map);
  if (!by_channel || shape_.breadth != 1) {
    pending_ = map;
    return;
  }
  Weights parameters;
  for (const std::vector<double>& values : {map.gain, map.shift, map.centre, {1 - nn::batch_norm_epsilon}}) {
    for (std::size_t c = 0; c < shape_.channels; ++c) parameters.push_back(value_at(values, c));
  }
  add({.kind = LayerKind::batch_norm}, std::move(parameters));
}

void Draft::activate(nn::Activation activation, double slope) {
  if (!(slope >= 0 && slope < 1)) refuse("a slope outside 0 to 1");
  // As it was written, and not as a float holds it.
  add({.kind = LayerKind::activation, .slope = std::stod(fmt::format("{:.7g}", slope)), .activation = activation});
}

void Draft::gate_last_sigmoid() { layers_.back().activation = nn::Activation::silu; }

void Draft::softmax() {
  check_open();
  if (shape_.size() != shape_.channels) refuse("more than one position");
  ended_ = true;
}

ForeignNetwork Draft::finish() {
  layer_ = "its output";
  if (!ended_ && shape_.size() == 1 && last_is(LayerKind::activation) &&
      layers_.back().activation == nn::Activation::sigmoid) {
    layers_.pop_back();
    parameters_.pop_back();
  }
  if (!std::exchange(ended_, false) && !last_is(LayerKind::dense))
    refuse("neither a softmax nor a dense layer's logits");
  const std::size_t outputs = shape_.size();
  if (outputs > 256) refuse("more than 256 classes");
  if (!last_is(LayerKind::dense) || pending_) {
    Weights identity(outputs * outputs);
    for (std::size_t i = 0; i < outputs; ++i) identity[i * outputs + i] = 1;
    dense(std::move(identity), {}, outputs);
  }
  // One output is the log-odds of class 1.
  if (Weights& last = parameters_.back(); outputs == 1) {
    last.insert(last.end() - 1, 0);
    last.insert(last.begin(), last.size() - 2, 0);
  }
  result_.classes = std::max<std::size_t>(outputs, 2);
  result_.network.layers.assign(layers_.begin(), layers_.end() - 1);
  if (result_.network.layers.empty()) result_.network.layers.push_back({.kind = LayerKind::dropout});
  for (const Weights& own : parameters_) result_.parameters.insert(result_.parameters.end(), own.begin(), own.end());
  return std::move(result_);
}

}  // namespace sidelight::exchange
