#pragma once

#include <filesystem>
#include <string_view>

#include "sidelight/core/version.hpp"

// Parts that are libraries of their own, and are loaded on first use. So a command pays only for the heavy libraries
// that it needs, and those that conflict stay apart.
namespace sidelight {

struct Plugin {
  std::string_view built_for = version;
  const void* functions;
};

// libsidelight-NAME.so, beside this library.
std::filesystem::path plugin_path(std::string_view name);

// The functions of a library's `sidelight_plugin`. It stays loaded. Throws with `remedy` if it cannot be used.
const void* load_plugin(const std::filesystem::path& path, std::string_view remedy = "install Sidelight again");

}  // namespace sidelight
