#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string_view>

#include "sidelight/core/error.hpp"

namespace sidelight {

// What a long job may use, and how its caller watches and stops it.
struct Runtime {
  int threads = 1;
  // Bytes of traces to hold at once. A larger set is streamed.
  std::size_t memory = std::size_t{128} << 20U;
  // Called from any thread, possibly from several at once.
  std::function<void(std::string_view stage, double done)> on_progress{};
  const std::atomic<bool>* stop_requested = nullptr;

  bool is_cancelled() const { return stop_requested != nullptr && stop_requested->load(); }

  void throw_if_cancelled() const {
    if (is_cancelled()) throw Cancelled();
  }

  // Says that `done` of `total` parts of a stage are finished. The job may be stopped here.
  void progress(std::string_view stage, std::size_t done, std::size_t total) const {
    throw_if_cancelled();
    if (on_progress) on_progress(stage, static_cast<double>(done) / static_cast<double>(total));
  }
};

}  // namespace sidelight
