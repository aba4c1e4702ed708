#pragma once

#include "sidelight/testbed/idle_noise.hpp"
#include "sidelight/testbed/supply.hpp"

namespace sidelight::testbed {

enum class Capture { free_running, triggered };

inline constexpr auto capture_names =
    make_names<Capture>("capture", {{"free", Capture::free_running}, {"triggered", Capture::triggered}});

struct BoardSettings {
  Place place = Place::beside;
  Capture capture = Capture::free_running;
  // The counts by which a fully busy array lowers the sum, beside the accelerator.
  double full_load = 30;
  // The sensor is read at every so many of the accelerator's clocks.
  std::size_t read_every = 1;
  // A board that cannot exist, as a control.
  bool noiseless = false;
};

inline constexpr double accelerator_hertz = 10e6;

// Where the inference starts in a triggered capture.
constexpr std::size_t triggered_start(std::size_t capture_clocks) { return capture_clocks / 20; }

// An inference may take up this share of a capture, and the rest allows for its start.
constexpr std::size_t longest_inference(std::size_t capture_clocks) { return capture_clocks * 4 / 5; }
constexpr std::size_t shortest_capture(std::size_t inference_clocks) { return (inference_clocks * 5 + 3) / 4; }

// The accelerator's supply, and a sensor on it. Any number of threads may use one.
class Board {
 public:
  // With no idle readings, the noise comes from a model.
  explicit Board(const BoardSettings& settings, std::span<const double> idle_readings = {});

  // Fills a trace, which must be long enough for the activity.
  void record(const Activity& activity, std::uint64_t seed, std::span<std::uint8_t> trace) const;

  const Supply& supply() const { return supply_; }
  const DelayLines& sensor() const { return sensor_; }
  const IdleNoise& noise() const { return noise_; }
  float idle_level() const { return idle_level_; }

 private:
  BoardSettings settings_;
  Supply supply_;
  DelayLines sensor_;
  IdleNoise noise_;
  float idle_level_;
};

// The whole of the physics: (victim, input, board, seed) → trace. It knows of no label. Returns the victim's answer.
std::uint8_t capture(const IntegerNetwork& victim, Image input, const Board& board, std::uint64_t seed,
                     std::span<std::uint8_t> trace);

}  // namespace sidelight::testbed
