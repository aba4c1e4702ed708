#pragma once

#include <span>
#include <vector>

#include "sidelight/sensor/bus.hpp"
#include "sidelight/sensor/registers.hpp"

namespace sidelight::sensor {

// As the bank was built.
struct Shape {
  std::uint32_t sensors;
  std::uint32_t taps;
  std::uint32_t clock_hertz;
};

// Each counts from 0.
struct Delay {
  std::uint32_t coarse = 0;
  std::uint32_t fine = 0;

  bool operator==(const Delay&) const = default;
};

struct Settings {
  // Sample clocks from one reading to the next, and how many of them a sum adds up.
  std::uint32_t period = 14;
  std::uint32_t average = 1;
  Mode mode = Mode::sum;
  // For raw taps.
  std::uint32_t sensor = 0;
  // Whether the words go to AXI-Stream, and not to read().
  bool stream = false;
};

class Driver {
 public:
  // Throws unless the bus leads to a sensor. Stops a capture that another program left running.
  explicit Driver(Bus& bus);
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  ~Driver();

  std::string name() const { return bus_.name(); }
  Bus& bus() const { return bus_; }
  const Shape& shape() const { return shape_; }
  // As they were last set.
  const std::vector<Delay>& delays() const { return delays_; }
  std::uint32_t words_in_reading(Mode mode) const;

  // A larger sum could saturate.
  std::uint32_t most_average(std::uint32_t period) const;
  // Throws UsageError for settings that this bank cannot take.
  void check(const Settings& settings) const;

  // Both stop the sensor first.
  void set_delay(std::uint32_t sensor, Delay delay);
  void start(const Settings& settings);
  void stop();

  // Waits for at least one word, and returns those that were there. Throws if none comes.
  std::span<std::uint32_t> read(std::span<std::uint32_t> into);
  void fill(std::span<std::uint32_t> words);
  // Whether a reading has been lost since the start.
  bool overflowed() { return map::run_overflow.in(bus_.read(map::run_at)) != 0; }

 private:
  template <typename Condition>
  void wait_until(Condition holds);
  void set_running(bool wanted);

  Bus& bus_;
  Shape shape_{};
  std::vector<Delay> delays_;
  std::chrono::nanoseconds patience_;
};

}  // namespace sidelight::sensor
