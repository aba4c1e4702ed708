#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <filesystem>

#include "sidelight/core/names.hpp"
#include "sidelight/core/number_text.hpp"

namespace sidelight::cli {

// Always decimal: CLI11 alone would read 010 as eight. Separators between thousands are allowed.
template <typename Number>
Number parse_number(const std::string& option, std::string text, Number lowest, Number highest) {
  const std::string written = text;
  for (std::size_t at = text.size();
       std::is_integral_v<Number> && at > 4 && (text[at - 4] == ',' || text[at - 4] == '_');)
    text.erase(at -= 4, 1);
  if (const auto number = exact_number<Number>(text); number && *number >= lowest && *number <= highest) return *number;
  throw UsageError(fmt::format("{} cannot be '{}'; give a {}number from {} to {}", option, written,
                               std::is_integral_v<Number> ? "whole " : "", lowest, highest));
}

// A fraction, or a percentage with its sign.
inline double parse_share(const std::string& option, const std::string& text, double lowest, double highest) {
  if (!text.ends_with('%')) return parse_number(option, text, lowest, highest);
  return parse_number(option, text.substr(0, text.size() - 1), lowest / 0.01, 100 * highest) / 100;
}

// Adds options to one command, under the heading given last.
class Options {
 public:
  explicit Options(CLI::App* command) : command_(command) {}

  CLI::Option* find(const std::string& name) { return command_->get_option(name); }

  void heading(const std::string& text) { heading_ = text; }

  CLI::Option* text(const std::string& name, const std::string& kind, const std::string& help,
                    const std::function<void(const std::string&)>& take) {
    return command_->add_option_function<std::string>(name, take, help)->option_text(kind)->group(heading_);
  }

  // One that may be given several times.
  CLI::Option* texts(const std::string& name, const std::string& kind, const std::string& help,
                     const std::function<void(const std::string&)>& take) {
    return command_->add_option(name, help)->each(take)->take_all()->expected(1)->option_text(kind)->group(heading_);
  }

  CLI::Option* path(const std::string& name, const std::string& kind, const std::string& help,
                    std::filesystem::path& into) {
    return text(name, kind, help, [&into, name](const std::string& value) {
      if (value.empty()) throw UsageError(name + " is empty; name a file");
      into = value;
    });
  }

  template <typename Number, typename Into>
  CLI::Option* number(const std::string& name, const std::string& help, Into& into, Number lowest, Number highest) {
    return text(name, std::is_integral_v<Number> ? "N" : "X", help,
                [=, &into](const std::string& value) { into = parse_number(name, value, lowest, highest); });
  }

  template <typename Into>
  CLI::Option* count(const std::string& name, const std::string& help, Into& into, std::size_t lowest,
                     std::size_t highest) {
    return number(name, help, into, lowest, highest);
  }

  template <typename Into>
  CLI::Option* share(const std::string& name, const std::string& help, Into& into, double lowest, double highest) {
    return text(name, "SHARE", help,
                [=, &into](const std::string& value) { into = parse_share(name, value, lowest, highest); });
  }

  CLI::Option* paths(const std::string& name, const std::string& help, std::vector<std::filesystem::path>& into) {
    return command_->add_option(name, into, help)->option_text("...")->group(heading_);
  }

  template <typename Value, std::size_t Count>
  CLI::Option* choice(const std::string& name, const std::string& help, Value& into, const Names<Value, Count>& names) {
    return text(name, "NAME", help + ": " + names.list() + by_default(names.of(into)),
                [&](const std::string& value) { into = names.parse(value); });
  }

  CLI::Option* flag(const std::string& name, const std::string& help, bool& into) {
    return command_->add_flag(name, into, help)->group(heading_);
  }

  template <typename Value>
  static std::string by_default(const Value& value) {
    return fmt::format(" [{}]", value);
  }

 private:
  CLI::App* command_;
  std::string heading_ = "OPTIONS";
};

}  // namespace sidelight::cli
