#include <numeric>
#include <utility>

#include "sidelight/model/exchange/draft.hpp"
#include "sidelight/model/exchange/graph_builder.hpp"

namespace sidelight::exchange {
namespace {

Sizes sizes_of(std::initializer_list<std::size_t> each) { return {each.begin(), each.end()}; }

// Turns one layer after another into nodes. ONNX convolves and pools with channels first, so values stay that way until
// a layer needs them in our order.
class LayerNodes {
 public:
  LayerNodes(GraphBuilder& graph, std::string in) : graph_(graph), values_(std::move(in)) {}

  const std::string& values() const { return values_; }

  void add(const nn::PlannedLayer& layer, std::span<const float> parameters) {
    using enum nn::LayerKind;
    parameters_ = parameters;
    const nn::Shape& in = layer.input;
    switch (layer.kind) {
      case dense:
        put_in_order();
        return apply("Gemm", {next({layer.width, in.size()}), next({layer.width})}, {{"transB", 1L}});
      case convolution:
      case convolution_2d: return convolve(layer);
      case bidirectional_gru: return recur(layer);
      case batch_norm:
        put_channels_first({in.length, in.channels});
        return apply("BatchNormalization",
                     {next({in.channels}), next({in.channels}), next({in.channels}), next({in.channels})},
                     {{"epsilon", nn::batch_norm_epsilon}});
      case layer_norm:
        put_in_order();
        values_ = graph_.reshape(values_, {in.length, in.channels});
        apply("LayerNormalization", {next({in.channels}), next({in.channels})},
              {{"epsilon", static_cast<float>(layer.epsilon)}});
        return apply("Flatten");
      case average_pool:
      case max_pool: return pool(layer);
      case max_pool_2d: {
        put_channels_first({in.length, in.breadth, in.channels});
        const Sizes window = sizes_of({layer.window, layer.window});
        return apply("MaxPool", {}, {{"kernel_shape", window}, {"strides", window}});
      }
      case crop:
        put_channels_first({in.length, in.channels});
        values_ = stretch(0, layer.output.length);
        return;
      case dropout: return;
      case activation: return activate(layer);
    }
  }

 private:
  void apply(std::string kind, std::vector<std::string> others = {},
             std::map<std::string, Node::Attribute> attributes = {}) {
    others.insert(others.begin(), values_);
    values_ = graph_.node(std::move(kind), std::move(others), std::move(attributes));
  }

  Weights take(std::size_t count) {
    const std::span<const float> own = std::exchange(parameters_, parameters_.subspan(count)).first(count);
    return {own.begin(), own.end()};
  }

  std::string next(std::initializer_list<std::size_t> sizes) {
    return graph_.reals(take(std::reduce(sizes.begin(), sizes.end(), std::size_t{1}, std::multiplies())),
                        sizes_of(sizes));
  }

  void put_in_order() {
    if (axes_ == 0) return;
    apply("Transpose", {}, {{"perm", std::exchange(axes_, 0) == 1 ? Sizes{0, 2, 1} : Sizes{0, 2, 3, 1}}});
    apply("Flatten");
  }

  void put_channels_first(std::initializer_list<std::size_t> sizes) {
    if (axes_ + 1 == sizes.size()) return;
    put_in_order();
    axes_ = sizes.size() - 1;
    values_ = graph_.reshape(values_, sizes);
    apply("Transpose", {}, {{"perm", axes_ == 1 ? Sizes{0, 2, 1} : Sizes{0, 3, 1, 2}}});
  }

  std::string stretch(std::size_t first, std::size_t end) {
    return graph_.node("Slice",
                       {values_, graph_.wholes(sizes_of({first})), graph_.wholes(sizes_of({end})), graph_.wholes({2})});
  }

  void convolve(const nn::PlannedLayer& layer) {
    const nn::Shape& in = layer.input;
    const bool image = layer.kind == nn::LayerKind::convolution_2d;
    image ? put_channels_first({in.length, in.breadth, in.channels}) : put_channels_first({in.length, in.channels});
    // From [tap][channel][filter] to [filter][channel][tap].
    const Weights by_filter = transposed(take(layer.fan_in() * layer.width), layer.fan_in(), layer.width);
    Sizes sizes = sizes_of({layer.width, in.channels});
    sizes.resize(2 + axes_, static_cast<std::int64_t>(layer.window));
    const auto [before, after] = layer.padded_ends();
    apply("Conv",
          {graph_.reals(transposed(by_filter, layer.fan_in() / in.channels, in.channels), sizes), next({layer.width})},
          {{"strides", Sizes(axes_, layer.stride)},
           {"pads", image ? Sizes(4, layer.padding.value_or(0)) : sizes_of({before, after})}});
  }

  // The last window takes the positions that are left over.
  void pool(const nn::PlannedLayer& layer) {
    put_channels_first({layer.input.length, layer.input.channels});
    const std::string kind = layer.kind == nn::LayerKind::max_pool ? "MaxPool" : "AveragePool";
    if (layer.output.length == 1) return apply("Global" + kind);
    const std::map<std::string, Node::Attribute> window{{"kernel_shape", sizes_of({layer.window})},
                                                        {"strides", sizes_of({layer.window})}};
    if (layer.input.length % layer.window == 0) return apply(kind, {}, window);
    const std::size_t last = (layer.output.length - 1) * layer.window;
    const std::string tail = graph_.node("Global" + kind, {stretch(last, layer.input.length)});
    values_ = graph_.node(kind, {stretch(0, last)}, window);
    apply("Concat", {tail}, {{"axis", 2L}});
  }

  void recur(const nn::PlannedLayer& layer) {
    const std::size_t units = layer.width;
    const std::size_t gates = 3 * units;
    const std::size_t channels = layer.input.channels;
    // Those of the input, of the state, and both biases. ONNX has the update gate before the reset.
    std::array<Weights, 3> all;
    for (std::size_t part = 0; part < 8; ++part) {
      const std::size_t rows = std::array{channels, 1UL, units, 1UL}[part % 4];
      Weights own = transposed(take(rows * gates), rows, gates);
      std::swap_ranges(own.data(), &own[units * rows], &own[units * rows]);
      Weights& into = all[part % 2 == 1 ? 2 : part % 4 / 2];
      into.insert(into.end(), own.begin(), own.end());
    }
    put_in_order();
    values_ = graph_.reshape(values_, {layer.input.length, channels});
    apply("Transpose", {}, {{"perm", Sizes{1, 0, 2}}});
    apply("GRU",
          {graph_.reals(all[0], sizes_of({2, gates, channels})), graph_.reals(all[1], sizes_of({2, gates, units})),
           graph_.reals(all[2], sizes_of({2, 2 * gates}))},
          {{"direction", "bidirectional"},
           {"hidden_size", static_cast<std::int64_t>(units)},
           {"linear_before_reset", 1L}});
    apply("Transpose", {}, {{"perm", Sizes{2, 0, 1, 3}}});
    apply("Flatten");
  }

  void activate(const nn::Layer& layer) {
    using enum nn::Activation;
    if (layer.activation == leaky_relu) return apply("LeakyRelu", {}, {{"alpha", static_cast<float>(layer.slope)}});
    if (layer.activation == silu) return apply("Mul", {graph_.node("Sigmoid", {values_})});
    if (layer.activation == gelu) graph_.graph().opset = 20;
    std::string kind = nn::activation_names.of(layer.activation);
    kind.front() = static_cast<char>(std::toupper(kind.front()));
    apply(kind);
  }

  GraphBuilder& graph_;
  std::string values_;
  // After the batch and the channels; none while the values are flat and in our order.
  std::size_t axes_ = 0;
  std::span<const float> parameters_;
};

}  // namespace

GraphBuilder::Name GraphBuilder::logits(const Name& in, const nn::Plan& plan, std::span<const float> parameters) {
  LayerNodes nodes(*this, in);
  for (const nn::PlannedLayer& layer : plan.layers)
    nodes.add(layer, parameters.subspan(layer.first_parameter, layer.parameters));
  return nodes.values();
}

}  // namespace sidelight::exchange
