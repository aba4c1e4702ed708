#pragma once

#include <span>

#include "sidelight/model/exchange/onnx_graph.hpp"
#include "sidelight/nn/plan.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight::exchange {

// Adds nodes to a graph. Each function returns the name of what it made.
class GraphBuilder {
 public:
  using Name = std::string;

  Graph& graph() { return graph_; }

  Name node(std::string kind, std::vector<Name> inputs, std::map<std::string, Node::Attribute> attributes = {});
  // As one row, unless it is given sizes.
  template <typename Values>
  Name reals(const Values& values, Sizes sizes = {}) {
    return constant(
        {sizes.empty() ? Sizes{std::ssize(values)} : std::move(sizes), {std::begin(values), std::end(values)}});
  }
  Name number(double value) { return constant({{}, {static_cast<float>(value)}}); }
  Name wholes(const Sizes& values, Sizes sizes = {}) {
    return constant({sizes.empty() ? Sizes{std::ssize(values)} : std::move(sizes), {}, values});
  }
  // With the batch before these sizes.
  Name reshape(const Name& in, std::initializer_list<std::size_t> sizes);

  // These take and give [batch][value].
  Name standardise(const Name& in, const std::vector<double>& mean, const std::vector<double>& scale);
  Name transform(const Name& in, const Transform& affine);
  Name logits(const Name& in, const nn::Plan& plan, std::span<const float> parameters);

 private:
  Name constant(Constant values);

  Graph graph_;
};

}  // namespace sidelight::exchange
