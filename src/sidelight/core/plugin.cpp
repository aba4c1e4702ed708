#include "sidelight/core/plugin.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "sidelight/core/error.hpp"

namespace sidelight {
namespace {

// Found as the library loads, since its path may be relative to a working folder that then changes.
const std::filesystem::path own_folder = [] {  // NOLINT(bugprone-throwing-static-initialization)
  Dl_info own{};
  ::dladdr(&own_folder, &own);
  return std::filesystem::absolute(own.dli_fname).parent_path();
}();

}  // namespace

std::filesystem::path plugin_path(std::string_view name) {
  return own_folder / fmt::format("libsidelight-{}.so", name);
}

const void* load_plugin(const std::filesystem::path& path, std::string_view remedy) {
  void* library = ::dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto* plugin = static_cast<const Plugin*>(library != nullptr ? ::dlsym(library, "sidelight_plugin") : nullptr);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps one for each thread
  if (plugin == nullptr) throw Error(fmt::format("{}; {}", ::dlerror(), remedy));
  if (plugin->built_for != version)
    throw Error(path.string(), fmt::format("was built for Sidelight {}; {}", plugin->built_for, remedy));
  return plugin->functions;
}

}  // namespace sidelight
