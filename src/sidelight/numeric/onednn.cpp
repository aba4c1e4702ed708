#include "sidelight/numeric/onednn.hpp"

#include "sidelight/core/plugin.hpp"

namespace sidelight {

const OneDnn& onednn() {
  static const OneDnn* const loaded = [] {
    const auto* functions = static_cast<const OneDnn*>(load_plugin(plugin_path("onednn")));
    functions->limit(instruction_set());
    return functions;
  }();
  return *loaded;
}

}  // namespace sidelight
