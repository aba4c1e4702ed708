#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sidelight/model/json.hpp"

namespace sidelight::cli {

// Shows progress on standard error: a bar on a terminal, and elsewhere a line now and then. Any thread may call it.
void show_progress(std::string_view stage, double done);

// Each first clears the bar.
void print_result(std::string_view text);
void print_json(const Json& document);
void print_problem(std::string_view message);

// Text from a user's file or its name, with control characters spelt out so that it stays text, on one line.
std::string printable(std::string_view text);

// "sidelight" and these arguments, quoted so that a shell reads them back the same.
std::string shell_command(const std::vector<std::string>& arguments);

}  // namespace sidelight::cli
