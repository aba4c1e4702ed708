#include "sidelight/model/exchange/onnx_writer.hpp"

#include <fmt/format.h>

#include <bit>

#include "sidelight/model/exchange/graph_builder.hpp"

namespace sidelight::exchange {
namespace {

// Each function follows its namesake in model/prediction.cpp.
class ModelNodes {
 public:
  ModelNodes(const Model& model, GraphBuilder& graph) : model_(model), graph_(graph) {
    for (const Transform& step : model.transforms) input_ = graph.transform(input_, step);
    input_ = graph.standardise(input_, model.standardisation.mean(), model.standardisation.scale());
  }

  std::string predict(const Predictor& predictor) {
    // Its evidence and its prior cancel, and a plain network can be imported again.
    if (!model_.provenance.foreign.empty()) return graph_.node("Softmax", {logits(predictor.members.front())});
    std::vector<std::vector<std::string>> shares(predictor.shares());
    for (const Member& member : predictor.members)
      shares[member.share].push_back(
          graph_.node("Mul", {evidence_of(member, predictor), graph_.number(member.weight)}));
    std::string sum = graph_.node("Sum", shares.front());
    for (const std::vector<std::string>& share : std::span(shares).subspan(1))
      sum = add_share(sum, graph_.node("Sum", share));
    return graph_.node("Softmax", {graph_.node("Add", {sum, graph_.reals(predictor.prior.log_shares())})});
  }

 private:
  std::string logits(const Member& member) {
    return graph_.logits(input_, member.plan(model_.samples()), member.trained.parameters);
  }

  std::string evidence_of(const Member& member, const Predictor& predictor) {
    const std::size_t classes = member.prior.class_counts().size();
    const double floor = member.prior.floor();
    const std::string kept =
        graph_.node("Mul", {graph_.node("Softmax", {logits(member)}), graph_.number(1 - classes * floor)});
    std::string evidence = graph_.node("Sub", {graph_.node("Log", {graph_.node("Add", {kept, graph_.number(floor)})}),
                                               graph_.reals(member.prior.log_shares())});
    if (classes == predictor.target.classes()) return evidence;
    Sizes weights;
    for (unsigned value = 0; value < 256; ++value) weights.push_back(std::popcount(value));
    return graph_.node("Gather", {evidence, graph_.wholes(weights)}, {{"axis", 1L}});
  }

  // The convolution over XOR, through the Walsh–Hadamard transform. Its small values need doubles.
  std::string add_share(const std::string& one, const std::string& other) {
    constexpr std::int64_t as_float = 1;
    constexpr std::int64_t as_double = 11;
    if (walsh_.empty()) {
      std::vector<float> signs(std::size_t{256} * 256);
      for (unsigned i = 0; i < signs.size(); ++i) signs[i] = std::popcount(i / 256 & i % 256) % 2 == 0 ? 1 : -1;
      walsh_ = graph_.node("Cast", {graph_.reals(signs, {256, 256})}, {{"to", as_double}});
    }
    const auto spectrum = [&](const std::string& evidence) {
      return graph_.node("MatMul",
                         {graph_.node("Cast", {graph_.node("Softmax", {evidence})}, {{"to", as_double}}), walsh_});
    };
    const std::string product = graph_.node("MatMul", {graph_.node("Mul", {spectrum(one), spectrum(other)}), walsh_});
    return graph_.node(
        "Log", {graph_.node("Max", {graph_.node("Cast", {product}, {{"to", as_float}}), graph_.number(1e-12)})});
  }

  const Model& model_;
  GraphBuilder& graph_;
  std::string input_ = "traces";
  std::string walsh_;
};

void add_output(GraphBuilder& builder, const std::string& name, std::size_t classes) {
  builder.graph().nodes.back().outputs = {name};
  builder.graph().outputs.push_back({name, {-1, static_cast<std::int64_t>(classes)}});
}

}  // namespace

std::string onnx_of(const Model& model, const std::string& name) {
  const auto other = std::ranges::find(model.transforms, false, &Transform::is_linear);
  if (other != model.transforms.end() || model.aligned) {
    const char* alignment = model.aligned && model.aligned->alignment.elastic ? "elastic" : "align";
    throw Error(name, fmt::format("has the transform {}, which is not affine and cannot be exported; apply it to the "
                                  "traces with `sidelight convert --transform`, and profile on those{}",
                                  other != model.transforms.end() ? describe({&*other, 1}) : alignment,
                                  model.aligned ? " with --network" : ""));
  }
  GraphBuilder builder;
  Graph& graph = builder.graph();
  graph.inputs = {{"traces", {-1, static_cast<std::int64_t>(model.recorded_samples())}}};
  graph.metadata = {{"leakage", model.leakage().name()}, {"simulation", model.provenance.simulation}};
  ModelNodes nodes(model, builder);
  for (const Predictor& predictor : model.predictors) {
    nodes.predict(predictor);
    add_output(builder, model.provenance.any_byte ? "probabilities" : fmt::format("byte_{}", predictor.target.byte),
               predictor.target.classes());
  }
  return onnx_plugin().serialise(graph);
}

std::string onnx_of(const nn::Plan& plan, std::span<const float> parameters) {
  GraphBuilder builder;
  builder.graph().inputs = {
      {"images", {-1, 1, static_cast<std::int64_t>(plan.input.length), static_cast<std::int64_t>(plan.input.breadth)}}};
  builder.node("Softmax", {builder.logits(builder.node("Flatten", {"images"}), plan, parameters)});
  add_output(builder, "probabilities", plan.classes());
  return onnx_plugin().serialise(builder.graph());
}

}  // namespace sidelight::exchange
