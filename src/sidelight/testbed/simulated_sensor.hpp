#pragma once

#include "sidelight/sensor/driver.hpp"
#include "sidelight/testbed/timeline.hpp"

namespace sidelight::testbed {

// The registers of `sidelight_tdc` on a simulated board, for the real driver. Time passes only as words are read, so
// none is ever lost. Only sums show the workload, which begins with their first capture.
class SimulatedSensor final : public sensor::Bus {
 public:
  // The sample clocks in one of the accelerator's.
  static constexpr std::uint32_t clock_ratio = 14;

  // The board and the workload must outlive this.
  SimulatedSensor(const Board& board, const Workload& workload, bool has_trigger, std::uint64_t seed);

  // Those of a capture that holds the whole workload.
  std::uint64_t readings(std::uint32_t period) const { return running_.clocks() * clock_ratio / period; }

  std::string name() const override { return "the simulated board"; }
  std::uint32_t read(std::uint32_t offset) override;
  void write(std::uint32_t offset, std::uint32_t value) override;
  bool is_simulated() const override { return true; }
  std::chrono::nanoseconds now() override { return std::chrono::steady_clock::now().time_since_epoch(); }

 private:
  // A bit for each tap, with the nearest lowest.
  std::uint32_t taps_of(std::size_t sensor, double level) const;
  void add_sums();
  void add_sensors(sensor::Mode mode);

  const Board& board_;
  bool has_trigger_;
  Timeline running_;
  // The next sample clock.
  std::uint64_t sampled_ = 0;
  bool wanted_ = false;
  std::uint32_t output_ = 0, pace_ = 0;
  std::vector<std::uint32_t> delays_;
  // For each step of the level, under the present delays.
  std::vector<std::uint16_t> sums_;
  std::vector<std::uint32_t> words_;
  std::size_t taken_ = 0;
};

}  // namespace sidelight::testbed
