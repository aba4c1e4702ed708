#pragma once

#include <filesystem>
#include <memory>

#include "sidelight/core/runtime.hpp"
#include "sidelight/sensor/calibration.hpp"
#include "sidelight/sensor/recording.hpp"
#include "sidelight/testbed/timeline.hpp"

namespace sidelight {

struct SimulatedBoard {
  testbed::BoardSettings settings{};
  std::filesystem::path idle_readings{};
  // The folder of `guard queries`. Without it the board is idle.
  std::filesystem::path queries{};
  double busy = testbed::Workload{}.busy;
  bool has_trigger = true;
  std::uint64_t seed = 0;
};

struct SensorOptions {
  // A UIO device, or the word "simulated".
  std::filesystem::path device{};
  SimulatedBoard board{};
  // By default a device is read at a pace that polling can carry, and adds up all that it can. The simulated board is
  // read as `simulate accelerator` reads it.
  std::optional<std::uint32_t> period{};
  std::optional<std::uint32_t> average{};
  // Those of an earlier calibration. If empty, there is a new one.
  std::string delays{};
  // By default until it is stopped, or the simulated board has run its queries.
  std::optional<std::uint64_t> readings{};

  bool is_simulated() const { return device == "simulated"; }
};

// A sensor that is open, with its driver.
class OpenSensor {
 public:
  explicit OpenSensor(const SensorOptions& options);

  sensor::Driver& driver() { return driver_; }

  // Calibrates, and then records. `put` returns false to stop.
  sensor::Recording capture(const SensorOptions& options, const Runtime& runtime,
                            const std::function<bool(std::span<const std::byte>)>& put);

 private:
  std::unique_ptr<sensor::Bus> open_bus(const SensorOptions& options);

  std::optional<testbed::Board> board_;
  testbed::Workload workload_;
  std::unique_ptr<sensor::Bus> bus_;
  sensor::Driver driver_;
};

struct Calibration {
  std::string device;
  bool simulated;
  sensor::Shape shape;
  std::vector<sensor::Calibrated> sensors;
  std::string delays{};
};

Calibration calibrate_sensor(const SensorOptions& options);

// "-" is standard output. A capture is sound at any length, so a request to stop ends it and keeps it.
sensor::Recording capture_sensor(const SensorOptions& options, const std::filesystem::path& out,
                                 const Runtime& runtime);

}  // namespace sidelight
