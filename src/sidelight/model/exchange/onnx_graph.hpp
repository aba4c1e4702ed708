#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

// An ONNX graph as plain data. The file is read and written by a plug-in, whose protobuf would conflict with
// LibTorch's.
namespace sidelight::exchange {

using Sizes = std::vector<std::int64_t>;

struct Constant {
  Sizes sizes{};
  // One of these two, by rows.
  std::vector<float> reals{};
  Sizes wholes{};
};

struct Node {
  using Attribute = std::variant<std::int64_t, float, std::string, Sizes, std::vector<std::string>, Constant>;

  std::string kind;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attributes{};
  std::string name{};

  template <typename T>
  T get(const std::string& attribute, const T& by_default) const {
    const auto found = attributes.find(attribute);
    const T* value = found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
    return value != nullptr ? *value : by_default;
  }
};

// An input or an output, of floats. A size of −1 is free.
struct Port {
  std::string name;
  Sizes sizes;
};

struct Graph {
  std::int64_t opset = 17;
  std::vector<Port> inputs{};
  std::vector<Port> outputs{};
  std::vector<Node> nodes{};
  std::map<std::string, Constant> constants{};
  std::map<std::string, std::string> metadata{};
};

struct OnnxPlugin {
  // Both throw Error.
  Graph (*read)(const std::filesystem::path& path);
  std::string (*serialise)(const Graph& graph);
};

const OnnxPlugin& onnx_plugin();

}  // namespace sidelight::exchange
