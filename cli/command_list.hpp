#pragma once

#include <span>

#include "options.hpp"
#include "request.hpp"

namespace sidelight::cli {

struct Command {
  // Such as "guard train". One without a function is a group of those that follow.
  std::string_view name;
  const char* help;
  Result (*run)(const Request&, const Runtime&) = nullptr;
  void (*add_options)(Options&, Request&) = nullptr;
};

// In the order of the help.
std::span<const Command> all_commands();

}  // namespace sidelight::cli
