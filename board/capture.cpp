// Calibrates the sensor and writes its readings to standard output. It needs only the standard library.

#include <algorithm>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <unistd.h>

#include "sidelight/core/error.hpp"
#include "sidelight/sensor/calibration.hpp"
#include "sidelight/sensor/recording.hpp"
#include "sidelight/sensor/uio.hpp"

namespace {

using namespace sidelight;
using namespace sidelight::sensor;

constexpr const char* usage =
    R"(usage: sidelight-capture DEVICE [--period N] [--average N] [--readings N] [--delays LIST] > CAPTURE

  DEVICE        The sensor, such as /dev/uio0
  --period N    Sample clocks from one reading to the next [143]
  --average N   How many of them each reading adds up [all, or as many as fit]
  --readings N  Stop after so many; 0 only calibrates [run until stopped]
  --delays LIST Those of an earlier calibration, in place of a new one
)";

volatile std::sig_atomic_t stop_requested = 0;

struct Request {
  std::string device;
  std::optional<std::string> delays;
  std::map<std::string, std::uint64_t> numbers{
      {"--period", polled_period}, {"--average", 0}, {"--readings", UINT64_MAX}};
};

Request parse(const std::vector<std::string>& arguments) {
  Request request;
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    if (request.device.empty() && !word.starts_with('-')) {
      request.device = word;
      continue;
    }
    if (word == "--delays") {
      request.delays = ++i < arguments.size() ? arguments[i] : "";
      continue;
    }
    if (!request.numbers.contains(word)) throw UsageError("unknown option '" + word + "'; see --help");
    const std::string text = ++i < arguments.size() ? arguments[i] : "";
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), request.numbers[word]);
    if (failure != std::errc{} || end != text.data() + text.size())
      throw UsageError(word + " has no whole number; give one");
  }
  if (request.device.empty()) throw UsageError("no device was given; see --help");
  if (request.numbers["--readings"] > 0 && ::isatty(STDOUT_FILENO) == 1)
    throw UsageError("a capture is not text; send it to a file or a pipe");
  return request;
}

// A request to stop also ends a write that is stuck in a full pipe.
bool put(std::span<const std::byte> bytes) {
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() && std::fflush(stdout) == 0;
  if (!written && stop_requested == 0)
    throw Error("standard output", "cannot be written; send it somewhere with space");
  return stop_requested == 0;
}

void capture(const Request& request) {
  Uio device(request.device);
  Driver driver(device);
  const Shape& shape = driver.shape();
  const auto number = [&](const char* name) -> std::uint32_t {
    return std::min<std::uint64_t>(request.numbers.at(name), UINT32_MAX);
  };
  const Settings settings{number("--period"),
                          number("--average") > 0 ? number("--average") : driver.most_average(number("--period"))};
  driver.check(settings);
  if (request.delays) {
    set_delays(driver, *request.delays);
  } else {
    for (int sensor = 0; const auto& [delay, mean] : calibrate(driver)) {
      std::cerr << "Sensor " << sensor++ << ": coarse " << delay.coarse << ", fine " << delay.fine << ", " << mean
                << " of " << shape.taps << " taps\n";
    }
    std::cerr << "The same again: --delays " << to_text(driver.delays()) << '\n';
  }
  const std::uint64_t readings = request.numbers.at("--readings");
  if (readings == 0) return;
  const std::string advice = record(driver, settings, readings, put).advice();
  if (!advice.empty()) std::cerr << advice << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (std::ranges::count(arguments, "--help") + std::ranges::count(arguments, "-h") > 0) {
    std::cout << usage;
    return 0;
  }
  // Unlike std::signal, this does not restart an interrupted write.
  struct sigaction action{};
  action.sa_handler = [](int) { stop_requested = 1; };
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
  // A closed pipe then fails like any other write, and the sensor is stopped.
  std::signal(SIGPIPE, SIG_IGN);
  capture(parse(arguments));
} catch (const std::exception& failure) {
  std::cerr << "sidelight-capture: " << failure.what() << '\n';
  return dynamic_cast<const UsageError*>(&failure) != nullptr ? 2 : 1;
}
