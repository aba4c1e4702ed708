#pragma once

#include <string_view>

namespace sidelight {

inline constexpr std::string_view version = SIDELIGHT_VERSION;

}  // namespace sidelight
