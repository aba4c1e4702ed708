#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace sidelight {

// Bad input, or a failure. The message is one line that gives the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  Error(std::string_view file, std::string_view message)
      : std::runtime_error(std::string(file).append(": ").append(message)) {}
};

// An option that no input could make right.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The caller asked the work to stop.
class Cancelled : public std::runtime_error {
 public:
  explicit Cancelled(const std::string& outcome = "unfinished output was discarded")
      : std::runtime_error("interrupted; " + outcome) {}
};

}  // namespace sidelight
