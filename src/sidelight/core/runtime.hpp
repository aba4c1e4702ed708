#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "sidelight/core/cluster.hpp"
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
  // Where networks train: "cpu", "cuda", "cuda:N" or "torch-cpu".
  std::string device = "cpu";
  // If there is one, it runs the jobs of a study and the passes of the classical tests.
  Cluster cluster{};

  // For one of the parts that run side by side, each on a thread. They tell no progress.
  Runtime alone() const { return {.memory = memory / threads, .stop_requested = stop_requested, .device = device}; }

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
