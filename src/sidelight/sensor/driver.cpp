#include "sidelight/sensor/driver.hpp"

#include <algorithm>

#include "sidelight/core/error.hpp"

namespace sidelight::sensor {
namespace {

// In sample clocks: 256 of the longest periods, which is 0.1 s at the usual rate.
constexpr double clocks_of_patience = 1U << 24U;

}  // namespace

Driver::Driver(Bus& bus) : bus_(bus) {
  if (bus.read(map::identity_at) != map::identity)
    throw Error(name(), "is not a Sidelight sensor; check the bitstream and the device tree");
  const std::uint32_t shape = bus.read(map::shape_at);
  if (map::shape_version.in(shape) != map::version) {
    throw Error(name(), "has registers of version " + std::to_string(map::shape_version.in(shape)) +
                            "; use the Sidelight that its Verilog came with");
  }
  shape_ = {map::shape_sensors.in(shape), map::shape_taps.in(shape), bus.read(map::clock_at)};
  if (shape_.sensors == 0 || shape_.taps == 0 || shape_.clock_hertz == 0)
    throw Error(name(), "has no sensors, taps or clock rate; check its parameters");
  delays_.resize(shape_.sensors);
  patience_ = std::chrono::duration_cast<std::chrono::nanoseconds>(
      std::chrono::duration<double>(clocks_of_patience / shape_.clock_hertz));
  stop();
}

Driver::~Driver() { bus_.write(map::run_at, 0); }

std::uint32_t Driver::words_in_reading(Mode mode) const {
  if (mode == Mode::sum) return 1;
  return mode == Mode::counts ? (shape_.sensors + 3) / 4 : (shape_.taps + 31) / 32;
}

// The time is taken first, so that a host which was held up still looks once more.
template <typename Condition>
void Driver::wait_until(Condition holds) {
  if (holds()) return;
  for (const auto deadline = bus_.now() + patience_;;) {
    const bool late = bus_.now() > deadline;
    if (holds()) return;
    if (late) throw Error(name(), "does not answer; check that sample_clk runs, and that nothing resets the sensor");
  }
}

void Driver::set_running(bool wanted) {
  const auto settled = [&] {
    const std::uint32_t run = bus_.read(map::run_at);
    return map::run_wanted.in(run) == map::run_running.in(run);
  };
  wait_until(settled);
  bus_.write(map::run_at, map::run_wanted.of(wanted ? 1 : 0));
  wait_until(settled);
}

void Driver::stop() {
  if (const std::uint32_t run = bus_.read(map::run_at); (map::run_wanted.in(run) | map::run_running.in(run)) != 0)
    set_running(false);
}

void Driver::set_delay(std::uint32_t sensor, Delay delay) {
  stop();
  delays_.at(sensor) = delay;
  bus_.write(map::delay_at + 4 * sensor, map::delay_coarse.of(delay.coarse) | map::delay_fine.of(delay.fine));
}

std::uint32_t Driver::most_average(std::uint32_t period) const {
  return std::min(
      {period, map::pace_average.largest() + 1, map::reading_sum.largest() / (shape_.sensors * shape_.taps)});
}

void Driver::check(const Settings& settings) const {
  const auto require = [](const std::string& what, std::uint32_t value, std::uint32_t lowest, std::uint32_t highest) {
    if (value >= lowest && value <= highest) return;
    throw UsageError(what + " cannot be " + std::to_string(value) + "; give " + std::to_string(lowest) + " to " +
                     std::to_string(highest));
  };
  require("the period", settings.period, words_in_reading(settings.mode) + 1, map::pace_period.largest() + 1);
  require("the average", settings.average, 1, most_average(settings.period));
  require("the sensor", settings.sensor, 0, shape_.sensors - 1);
}

void Driver::start(const Settings& settings) {
  check(settings);
  stop();
  // Words of the last capture may still be there.
  bus_.write(map::output_at, 0);
  wait_until([&] {
    const std::uint32_t waiting = bus_.read(map::waiting_at);
    for (std::uint32_t i = 0; i < waiting; ++i) bus_.read(map::data_at);
    return waiting == 0;
  });
  bus_.write(map::output_at, map::output_mode.of(static_cast<std::uint32_t>(settings.mode)) |
                                 map::output_stream.of(settings.stream ? 1 : 0) |
                                 map::output_sensor.of(settings.sensor));
  bus_.write(map::pace_at, map::pace_period.of(settings.period - 1) | map::pace_average.of(settings.average - 1));
  set_running(true);
}

std::span<std::uint32_t> Driver::read(std::span<std::uint32_t> into) {
  std::size_t waiting = 0;
  wait_until([&] { return (waiting = bus_.read(map::waiting_at)) > 0; });
  into = into.first(std::min(waiting, into.size()));
  std::ranges::generate(into, [&] { return bus_.read(map::data_at); });
  // A reset empties the queue, and what was read after it is not readings.
  if (map::run_wanted.in(bus_.read(map::run_at)) == 0)
    throw Error(name(), "was reset during the capture; calibrate it, and start again");
  return into;
}

void Driver::fill(std::span<std::uint32_t> words) {
  while (!words.empty()) words = words.subspan(read(words).size());
}

}  // namespace sidelight::sensor
