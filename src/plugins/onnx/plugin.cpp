#include "sidelight/core/plugin.hpp"

#include <onnx/defs/attr_proto_util.h>
#include <onnx/defs/tensor_proto_util.h>

#include <fstream>

#include "sidelight/core/error.hpp"
#include "sidelight/core/overloaded.hpp"
#include "sidelight/model/exchange/onnx_graph.hpp"

namespace sidelight::exchange {
namespace {

namespace fs = std::filesystem;
using onnx::AttributeProto;
using onnx::TensorProto;

// PyTorch keeps large weights in a second file, which must lie in the model's folder.
void fetch_external(TensorProto& tensor, const fs::path& model) {
  std::map<std::string, std::string> entries{{"offset", "0"}};
  for (const auto& entry : tensor.external_data()) entries[entry.key()] = entry.value();
  const fs::path named = fs::path(entries["location"]).lexically_normal();
  if (named.empty() || named.is_absolute() || *named.begin() == "..")
    throw Error(model.string(), "takes weights from outside its folder; export it with its weights inside it");
  const fs::path path = model.parent_path() / named;
  std::error_code missing;
  const std::size_t size = fs::file_size(path, missing);
  const std::size_t offset = std::stoull(entries["offset"]);
  const std::size_t length = entries.contains("length") ? std::stoull(entries["length"]) : size - offset;
  if (missing || offset > size || length > size - offset)
    throw Error(model.string(),
                "keeps its weights in " + named.string() + ", which is absent or cut short; put it beside the model");
  std::string bytes(length, 0);
  std::ifstream(path, std::ios::binary).seekg(offset).read(bytes.data(), length);
  tensor.set_raw_data(std::move(bytes));
  tensor.set_data_location(TensorProto::DEFAULT);
}

Constant constant_of(TensorProto tensor, const fs::path& model) {
  if (tensor.data_location() == TensorProto::EXTERNAL) fetch_external(tensor, model);
  Constant constant{{tensor.dims().begin(), tensor.dims().end()}};
  const auto take = [](const auto& values, auto& into) { into.assign(values.begin(), values.end()); };
  switch (tensor.data_type()) {
    case TensorProto::FLOAT: constant.reals = onnx::ParseData<float>(&tensor); break;
    case TensorProto::DOUBLE: take(onnx::ParseData<double>(&tensor), constant.reals); break;
    case TensorProto::INT32: take(onnx::ParseData<std::int32_t>(&tensor), constant.wholes); break;
    case TensorProto::INT64: constant.wholes = onnx::ParseData<std::int64_t>(&tensor); break;
    case TensorProto::BOOL: return {};
    default:
      throw Error(model.string(), "has weights of type " + onnx::TensorProto_DataType_Name(tensor.data_type()) +
                                      "; export it in float32, and not quantised");
  }
  double count = 1;
  for (const std::int64_t size : constant.sizes) count *= size < 0 ? -1e300 : size;
  if (count != constant.reals.size() + constant.wholes.size()) throw std::runtime_error("a tensor has the wrong size");
  return constant;
}

Node node_of(const onnx::NodeProto& from, const fs::path& model) {
  const bool standard = from.domain().empty() || from.domain() == "ai.onnx";
  Node node{(standard ? "" : from.domain() + ".") + from.op_type(),
            {from.input().begin(), from.input().end()},
            {from.output().begin(), from.output().end()},
            {},
            from.name()};
  for (const AttributeProto& given : from.attribute()) {
    Node::Attribute& value = node.attributes[given.name()];
    switch (given.type()) {
      case AttributeProto::INT: value = given.i(); break;
      case AttributeProto::FLOAT: value = given.f(); break;
      case AttributeProto::INTS: value = Sizes(given.ints().begin(), given.ints().end()); break;
      case AttributeProto::STRINGS: value = std::vector(given.strings().begin(), given.strings().end()); break;
      case AttributeProto::TENSOR: value = constant_of(given.t(), model); break;
      default: value = std::string(given.s());
    }
  }
  return node;
}

Port port_of(const onnx::ValueInfoProto& from) {
  Port port{from.name(), {}};
  for (const auto& size : from.type().tensor_type().shape().dim())
    port.sizes.push_back(size.dim_value() > 0 ? size.dim_value() : -1);
  return port;
}

Graph read(const fs::path& path) {
  onnx::ModelProto model;
  std::ifstream file(path, std::ios::binary);
  if (!model.ParseFromIstream(&file) || !model.has_graph() || model.opset_import().empty())
    throw Error(path.string(), "is neither ONNX nor Keras's HDF5, or is cut short; save the network as one of those");
  Graph graph;
  try {
    for (const auto& opset : model.opset_import()) {
      if (opset.domain().empty() || opset.domain() == "ai.onnx") graph.opset = opset.version();
    }
    for (const TensorProto& tensor : model.graph().initializer())
      graph.constants[tensor.name()] = constant_of(tensor, path);
    for (const auto& input : model.graph().input()) {
      if (!graph.constants.contains(input.name())) graph.inputs.push_back(port_of(input));
    }
    for (const auto& output : model.graph().output()) graph.outputs.push_back(port_of(output));
    for (const auto& node : model.graph().node()) graph.nodes.push_back(node_of(node, path));
    for (const auto& entry : model.metadata_props()) graph.metadata[entry.key()] = entry.value();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& failure) {
    throw Error(path.string(), std::string("is damaged (") + failure.what() + "); export it again");
  }
  return graph;
}

void fill(onnx::ValueInfoProto& into, const Port& port) {
  into.set_name(port.name);
  auto& type = *into.mutable_type()->mutable_tensor_type();
  type.set_elem_type(TensorProto::FLOAT);
  for (const std::int64_t size : port.sizes) {
    auto& dimension = *type.mutable_shape()->add_dim();
    size < 0 ? dimension.set_dim_param("batch") : dimension.set_dim_value(size);
  }
}

void fill(TensorProto& into, const Constant& constant) {
  into.mutable_dims()->Add(constant.sizes.begin(), constant.sizes.end());
  into.set_data_type(constant.wholes.empty() ? TensorProto::FLOAT : TensorProto::INT64);
  into.mutable_float_data()->Add(constant.reals.begin(), constant.reals.end());
  into.mutable_int64_data()->Add(constant.wholes.begin(), constant.wholes.end());
}

void fill(onnx::NodeProto& into, const Node& node) {
  into.set_op_type(node.kind);
  into.mutable_input()->Add(node.inputs.begin(), node.inputs.end());
  into.mutable_output()->Add(node.outputs.begin(), node.outputs.end());
  for (const auto& entry : node.attributes) {
    std::visit(Overloaded{[&](const auto& value) { *into.add_attribute() = onnx::MakeAttribute(entry.first, value); },
                          [](const Constant&) { throw std::logic_error("constants are written as initializers"); }},
               entry.second);
  }
}

std::string serialise(const Graph& graph) {
  onnx::ModelProto model;
  // The oldest that has these operators, so that older runtimes open it.
  model.set_ir_version(graph.opset > 18 ? 9 : 8);
  model.add_opset_import()->set_version(graph.opset);
  model.set_producer_name("sidelight");
  model.set_producer_version(std::string(version));
  for (const auto& [key, value] : graph.metadata) {
    auto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  onnx::GraphProto& into = *model.mutable_graph();
  into.set_name("sidelight");
  for (const Port& port : graph.inputs) fill(*into.add_input(), port);
  for (const Port& port : graph.outputs) fill(*into.add_output(), port);
  for (const Node& node : graph.nodes) fill(*into.add_node(), node);
  for (const auto& [name, constant] : graph.constants) {
    TensorProto& tensor = *into.add_initializer();
    tensor.set_name(name);
    fill(tensor, constant);
  }
  if (model.ByteSizeLong() > INT32_MAX)
    throw Error("the model is past ONNX's limit of 2 GB; export fewer key bytes at once, with --byte");
  return model.SerializeAsString();
}

constexpr OnnxPlugin functions{read, serialise};

}  // namespace

extern "C" [[gnu::visibility("default")]] const Plugin sidelight_plugin{.functions = &functions};

}  // namespace sidelight::exchange
