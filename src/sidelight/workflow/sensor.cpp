#include "sidelight/workflow/sensor.hpp"

#include <cstdio>
#include <system_error>

#include "sidelight/core/atomic_file.hpp"
#include "sidelight/sensor/uio.hpp"
#include "sidelight/testbed/simulated_sensor.hpp"
#include "sidelight/workflow/guard/query_folder.hpp"

namespace sidelight {

using namespace testbed;

OpenSensor::OpenSensor(const SensorOptions& options) : bus_(open_bus(options)), driver_(*bus_) {}

std::unique_ptr<sensor::Bus> OpenSensor::open_bus(const SensorOptions& options) {
  if (!options.is_simulated()) return std::make_unique<sensor::Uio>(options.device.string());
  const SimulatedBoard& board = options.board;
  if (!board.queries.empty()) workload_ = query_folder::read_workload(board.queries);
  workload_.busy = board.busy;
  const std::vector<double> idle =
      board.idle_readings.empty() ? std::vector<double>() : read_idle_readings(board.idle_readings);
  return std::make_unique<SimulatedSensor>(board_.emplace(board.settings, idle), workload_, board.has_trigger,
                                           board.seed);
}

sensor::Recording OpenSensor::capture(const SensorOptions& options, const Runtime& runtime,
                                      const std::function<bool(std::span<const std::byte>)>& put) {
  const auto* simulated = dynamic_cast<const SimulatedSensor*>(bus_.get());
  const std::uint32_t period =
      options.period.value_or(simulated != nullptr ? SimulatedSensor::clock_ratio : sensor::polled_period);
  const sensor::Settings settings{period,
                                  options.average.value_or(simulated != nullptr ? 1 : driver_.most_average(period))};
  driver_.check(settings);
  if (options.delays.empty()) {
    sensor::calibrate(driver_);
  } else {
    sensor::set_delays(driver_, options.delays);
  }
  const std::uint64_t readings = options.readings.value_or(
      simulated != nullptr && !workload_.victim.empty() ? simulated->readings(period) : UINT64_MAX);
  std::uint64_t words = 0;
  return sensor::record(driver_, settings, readings, [&](std::span<const std::byte> bytes) {
    words += bytes.size() / sizeof(std::uint32_t);
    if (runtime.on_progress && readings != UINT64_MAX) runtime.on_progress("Capturing", 1.0 * words / readings);
    return put(bytes) && !runtime.is_cancelled();
  });
}

Calibration calibrate_sensor(const SensorOptions& options) {
  OpenSensor sensor(options);
  sensor::Driver& driver = sensor.driver();
  return {driver.name(), options.is_simulated(), driver.shape(), sensor::calibrate(driver),
          sensor::to_text(driver.delays())};
}

sensor::Recording capture_sensor(const SensorOptions& options, const std::filesystem::path& out,
                                 const Runtime& runtime) {
  OpenSensor sensor(options);
  if (out == "-") {
    return sensor.capture(options, runtime, [&](std::span<const std::byte> bytes) {
      if (std::fwrite(bytes.data(), 1, bytes.size(), stdout) == bytes.size() && std::fflush(stdout) == 0) return true;
      // A reader that has had enough is no failure.
      if (errno == EPIPE || runtime.is_cancelled()) return false;
      throw Error("standard output", "cannot be written; send it somewhere with space");
    });
  }
  AtomicFile file(out);
  std::size_t written = 0;
  const sensor::Recording done = sensor.capture(options, runtime, [&](std::span<const std::byte> bytes) {
    file.write(written, bytes);
    // It takes its name with its header, so that a crash or a full disk loses nothing that was measured.
    if (written == 0) file.commit();
    written += bytes.size();
    return true;
  });
  file.sync();
  return done;
}

}  // namespace sidelight
