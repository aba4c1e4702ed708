#include "sidelight/nn/network.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace sidelight::nn {
namespace {

constexpr auto presets = make_names<std::string_view>(
    "network",
    {// Wouters, Arribas, Gierlichs and Preneel (TCHES 2020), as used by Ito et al.
     {"ascad", "avgpool(2) dense(10) selu dense(10) selu"},
     {"ascad-desync50",
      "avgpool(2) conv(64,25) selu batchnorm avgpool(25) conv(128,3) selu batchnorm avgpool(4) "
      "dense(20) selu dense(20) selu dense(20) selu"},
     {"ascad-desync100",
      "avgpool(2) conv(64,50) selu batchnorm avgpool(50) conv(128,3) selu batchnorm avgpool(2) "
      "dense(20) selu dense(20) selu dense(20) selu"},
     {"aes-rd",
      "avgpool(2) conv(16,50) selu batchnorm avgpool(50) conv(32,3) selu batchnorm avgpool(7) "
      "dense(10) selu dense(10) selu"},
     {"aes-hd", "avgpool(2) dense(2) selu"},
     // Two large networks of the kind that came with the ASCAD database.
     {"mlp", "dense(200) relu dense(200) relu dense(200) relu dense(200) relu dense(200) relu dense(200) relu"},
     {"vgg",
      "conv(64,11) relu avgpool(2) conv(128,11) relu avgpool(2) conv(256,11) relu avgpool(2) "
      "conv(512,11) relu avgpool(2) conv(512,11) relu avgpool(2) dense(4096) relu dense(4096) relu"}});

constexpr auto layer_names = make_names<LayerKind>("layer", {{"dense", LayerKind::dense},
                                                             {"conv", LayerKind::convolution},
                                                             {"conv2d", LayerKind::convolution_2d},
                                                             {"bigru", LayerKind::bidirectional_gru},
                                                             {"batchnorm", LayerKind::batch_norm},
                                                             {"layernorm", LayerKind::layer_norm},
                                                             {"avgpool", LayerKind::average_pool},
                                                             {"maxpool", LayerKind::max_pool},
                                                             {"maxpool2d", LayerKind::max_pool_2d},
                                                             {"crop", LayerKind::crop},
                                                             {"dropout", LayerKind::dropout}});

constexpr std::size_t max_layers = 1000;
constexpr std::size_t max_size = 1'000'000;
// A pool shrinks to fit its input.
constexpr std::size_t whole_input = SIZE_MAX;
constexpr std::string_view separators = " \t\r\n,;";

// One layer as it was written: a word, then perhaps numbers in brackets.
struct Term {
  std::string_view text;
  std::string name;
  std::vector<double> numbers;

  [[noreturn]] void fail(std::string_view expected) const {
    throw UsageError(fmt::format("cannot read '{}' in the network; write {}", text, expected));
  }

  void expect(std::size_t fewest, std::size_t most, std::string_view form) const {
    if (numbers.size() < fewest || numbers.size() > most) fail(form);
  }

  std::size_t size(std::size_t index) const {
    const double number = index < numbers.size() ? numbers[index] : 1;
    if (!(number >= 1 && number <= max_size) || number != std::floor(number)) fail("whole numbers from 1 to 1000000");
    return static_cast<std::size_t>(number);
  }

  // Of a convolution, whose second number is its filter's size.
  std::optional<std::size_t> padding(std::size_t index) const {
    if (index >= numbers.size()) return std::nullopt;
    if (numbers[index] != 0 && size(index) >= size(1)) fail("a padding below the filter's size");
    return numbers[index] == 0 ? 0 : size(index);
  }

  // Its only number, which must lie from `lowest` to below 1.
  double fraction(double by_default, double lowest, std::string_view form) const {
    expect(0, 1, form);
    if (!numbers.empty() && !(numbers[0] >= lowest && numbers[0] < 1)) fail(form);
    return numbers.empty() ? by_default : numbers[0];
  }
};

Term read_term(std::string_view text) {
  const std::size_t name_end = std::min(text.find_first_of(std::string(separators) + "("), text.size());
  Term term{text.substr(0, name_end), lower_case(text.substr(0, name_end)), {}};
  const std::size_t open = text.find_first_not_of(' ', name_end);
  if (open == std::string_view::npos || text[open] != '(') return term;
  const std::size_t close = text.find(')');
  term.text = text.substr(0, close == std::string_view::npos ? close : close + 1);
  if (close == std::string_view::npos || close < open) term.fail("a closing bracket");
  for (std::size_t at = open + 1; (at = text.find_first_not_of(separators, at)) < close;) {
    const auto [end, failure] = std::from_chars(&text[at], &text[close], term.numbers.emplace_back());
    if (failure != std::errc{}) term.fail("numbers between the brackets");
    at = end - text.data();
  }
  return term;
}

Layer to_layer(const Term& term) {
  if (term.name == "leaky-relu") {
    return {.kind = LayerKind::activation,
            .slope = term.fraction(Layer{}.slope, 0, "leaky-relu(SLOPE), from 0 to below 1"),
            .activation = Activation::leaky_relu};
  }
  if (const Activation* activation = activation_names.find(term.name)) {
    term.expect(0, 0, term.name + " alone");
    return {.kind = LayerKind::activation, .activation = *activation};
  }
  const LayerKind* kind = layer_names.find(term.name);
  if (kind == nullptr) {
    term.fail(fmt::format("one preset ({}), or layers ({}, {})", presets.list(), layer_names.list(),
                          activation_names.list()));
  }
  switch (*kind) {
    case LayerKind::dense:
    case LayerKind::bidirectional_gru:
      term.expect(1, 1, term.name + "(UNITS)");
      return {.kind = *kind, .width = term.size(0)};
    case LayerKind::convolution_2d:
      term.expect(2, 3, "conv2d(FILTERS,SIZE) or conv2d(FILTERS,SIZE,PADDING)");
      return {.kind = *kind, .width = term.size(0), .window = term.size(1), .padding = term.padding(2)};
    case LayerKind::convolution:
      term.expect(2, 4, "conv(FILTERS,LENGTH), perhaps with a STRIDE and then a PADDING");
      return {.kind = *kind,
              .width = term.size(0),
              .window = term.size(1),
              .stride = term.size(2),
              .padding = term.padding(3)};
    case LayerKind::crop: term.expect(1, 1, "crop(LENGTH)"); return {.kind = *kind, .window = term.size(0)};
    case LayerKind::layer_norm:
      return {.kind = *kind, .epsilon = term.fraction(Layer{}.epsilon, 1e-30, "layernorm, or layernorm(EPSILON)")};
    case LayerKind::average_pool:
    case LayerKind::max_pool:
    case LayerKind::max_pool_2d:
      term.expect(0, 1, term.name + "(LENGTH), or " + term.name + " alone to pool everything");
      return {.kind = *kind, .window = term.numbers.empty() ? whole_input : term.size(0)};
    case LayerKind::dropout:
      term.expect(1, 1, "dropout(RATE)");
      return {.kind = *kind, .dropout_rate = term.fraction(0, 0, "a rate from 0 to below 1")};
    default: term.expect(0, 0, term.name + " alone"); return {.kind = *kind};
  }
}

std::string describe(const Layer& layer) {
  switch (layer.kind) {
    case LayerKind::activation:
      return activation_names.of(layer.activation) +
             (layer.slope == Layer{}.slope ? "" : fmt::format("({})", layer.slope));
    case LayerKind::layer_norm:
      return layer.epsilon == Layer{}.epsilon ? "layernorm" : fmt::format("layernorm({})", layer.epsilon);
    case LayerKind::dense:
    case LayerKind::bidirectional_gru: return fmt::format("{}({})", layer_names.of(layer.kind), layer.width);
    case LayerKind::convolution_2d:
      return fmt::format("conv2d({},{}{})", layer.width, layer.window,
                         layer.padding.value_or(0) == 0 ? "" : fmt::format(",{}", layer.padding.value_or(0)));
    case LayerKind::convolution:
      if (layer.padding)
        return fmt::format("conv({},{},{},{})", layer.width, layer.window, layer.stride, *layer.padding);
      return fmt::format("conv({},{}{})", layer.width, layer.window,
                         layer.stride == 1 ? "" : fmt::format(",{}", layer.stride));
    case LayerKind::average_pool:
    case LayerKind::max_pool:
    case LayerKind::max_pool_2d:
    case LayerKind::crop:
      return layer_names.of(layer.kind) + (layer.window == whole_input ? "" : fmt::format("({})", layer.window));
    case LayerKind::dropout: return fmt::format("dropout({})", layer.dropout_rate);
    default: return layer_names.of(layer.kind);
  }
}

}  // namespace

Network parse_network(std::string_view text) {
  Network network;
  const std::string name = lower_case(text);
  if (const std::string_view* preset = presets.find(name)) text = *preset;
  if (name == "ascad") network.initial_weights = InitialWeights::glorot_uniform;
  for (std::size_t at = 0; (at = text.find_first_not_of(separators, at)) != std::string_view::npos;) {
    const Term term = read_term(text.substr(at));
    network.layers.push_back(to_layer(term));
    if (network.layers.size() > max_layers) throw UsageError("the network has more than 1,000 layers; use fewer");
    at += term.text.size();
  }
  if (network.layers.empty()) {
    throw UsageError("the network is empty; name a preset (" + presets.list() + ") or list layers");
  }
  return network;
}

std::string describe(const Network& network) {
  std::string text;
  for (const Layer& layer : network.layers) text.append(text.empty() ? "" : " ").append(describe(layer));
  return text;
}

std::string preset_list() { return presets.list(); }

}  // namespace sidelight::nn
