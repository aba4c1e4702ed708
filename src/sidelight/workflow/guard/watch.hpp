#pragma once

#include "sidelight/guard/monitor/monitor.hpp"
#include "sidelight/traces/read_options.hpp"
#include "sidelight/workflow/sensor.hpp"

namespace sidelight {

struct Watching {
  guard::MonitorOptions monitor{};
  // For text, which does not say.
  std::optional<double> readings_per_second{};
  // Seconds without a reading, after which the sensor is silent.
  double silence = 2;
  bool allow_measured = false;
  // For a trace file.
  ReadOptions reading{};
};

struct Watcher {
  std::function<void(const guard::Event&)> on_event;
  // Whenever the source must be waited for, and at the end.
  std::function<void()> on_pause = [] {};
};

struct Watched {
  guard::WatchSummary summary;
  // Whether the readings were, or those that the detector was trained on.
  bool simulated;
};

// The source's `device` may also be a capture, text with a reading on each line, a trace file, or "-" for standard
// input. It is watched until it ends or the runtime is asked to stop. After a fault that cannot pass, this throws.
Watched watch(const guard::Detector& detector, const SensorOptions& source, const Watching& options,
              const Watcher& watcher, const Runtime& runtime);

}  // namespace sidelight
