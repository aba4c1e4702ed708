#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cctype>
#include <chrono>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <mutex>
#include <optional>

#include "sidelight/core/error.hpp"

namespace sidelight::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

class ProgressDisplay {
 public:
  void show(std::string_view stage, double done) {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    if (stage != stage_ || done < done_ - 0.5) {
      clear();
      stage_ = stage;
      started_ = now;
      // A stage that is over in a moment is never shown. A log gets its lines however short the stages are.
      if (on_terminal_) next_ = now + 100ms;
    }
    done_ = done;
    if (now < next_ || done <= 0 || done >= 1) return;
    next_ = now + (on_terminal_ ? 100ms : 15s);
    const auto seconds_left = std::lround(std::chrono::duration<double>(now - started_).count() * (1 - done) / done);
    const std::string status = fmt::format("{:.0f}%, {}:{:02} left", 100 * done, seconds_left / 60, seconds_left % 60);
    if (!on_terminal_) return fmt::print(stderr, "{}: {}\n", stage, status);
    namespace option = indicators::option;
    if (!bar_) {
      bar_.emplace(option::BarWidth{30}, option::MaxProgress{1000}, option::PrefixText{stage_ + " "},
                   option::Stream{std::cerr});
    }
    bar_->set_option(option::PostfixText{status});
    bar_->set_progress(static_cast<std::size_t>(done * 999));
  }

  void clear() {
    if (bar_) std::cerr << "\r\033[K" << std::flush;
    bar_.reset();
  }

 private:
  bool on_terminal_ = ::isatty(STDERR_FILENO) == 1;
  std::mutex mutex_;
  std::string stage_;
  double done_ = 0;
  Clock::time_point started_;
  Clock::time_point next_ = Clock::now() + 2s;
  std::optional<indicators::ProgressBar> bar_;
};

// There is one standard error, so there is one display.
ProgressDisplay& display() {
  static ProgressDisplay only;
  return only;
}

}  // namespace

void show_progress(std::string_view stage, double done) { display().show(stage, done); }

void print_result(std::string_view text) {
  display().clear();
  if (!(std::cout << text << std::flush)) {
    throw Error("standard output", "cannot be written; send it somewhere with space");
  }
}

void print_json(const Json& document) { print_result(to_text(document) + "\n"); }

void print_problem(std::string_view message) {
  display().clear();
  std::cerr << "sidelight: " << printable(message) << '\n';
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char c : text) shown += std::iscntrl(c) != 0 ? fmt::format("\\x{:02x}", c) : std::string(1, c);
  return shown;
}

std::string shell_command(const std::vector<std::string>& arguments) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_./=,:+").find(c) != std::string_view::npos;
  };
  std::string command = "sidelight";
  for (const std::string& argument : arguments) {
    std::string quoted = "'";
    for (const char c : argument) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    command += " " + (!argument.empty() && std::ranges::all_of(argument, is_plain) ? argument : quoted + "'");
  }
  return command;
}

}  // namespace sidelight::cli
