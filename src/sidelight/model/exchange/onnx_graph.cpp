#include "sidelight/model/exchange/onnx_graph.hpp"

#include "sidelight/core/plugin.hpp"

namespace sidelight::exchange {

const OnnxPlugin& onnx_plugin() { return *static_cast<const OnnxPlugin*>(load_plugin(plugin_path("onnx"))); }

}  // namespace sidelight::exchange
