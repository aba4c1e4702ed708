#pragma once

#include <optional>

#include "sidelight/model/exchange/onnx_graph.hpp"

namespace sidelight::exchange {

// The output of a node whose inputs are all constants, if it is of a kind with which exporters work out sizes, turn
// weights or make a state of zeros.
std::optional<Constant> fold_constants(const Node& node, const Graph& graph);

// The sizes after a Reshape, Flatten, Squeeze or Unsqueeze. Absent if they do not fit.
std::optional<Sizes> reshaped(const Node& node, const Graph& graph, Sizes sizes);

// An attribute in older operator sets, and the second input in later ones. They count from the front.
Sizes axes_of(const Node& node, const Graph& graph, std::int64_t rank);

// Of a Transpose. Absent unless it is a permutation.
std::optional<Sizes> permutation_of(const Node& node, std::size_t rank);

}  // namespace sidelight::exchange
