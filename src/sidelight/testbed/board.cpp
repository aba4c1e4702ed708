#include "sidelight/testbed/board.hpp"

#include "sidelight/core/parallel.hpp"

namespace sidelight::testbed {

namespace {

// The taps are uneven, so the level is a mean over the counts that the idle ripple sweeps.
double level_with_mean(const DelayLines& sensor, double counts) {
  constexpr int reach = 15;
  double sum = 0;
  for (int step = -reach; step <= reach; ++step) sum += sensor.level_of(counts + 0.5 + step);
  return sum / (2 * reach + 1);
}

}  // namespace

Board::Board(const BoardSettings& settings, std::span<const double> idle_readings)
    : settings_(settings),
      supply_(coupling_at(settings.place), settings.full_load),
      sensor_(static_cast<std::uint64_t>(settings.place)),
      noise_(idle_readings, sensor_),
      idle_level_(level_with_mean(sensor_, coupling_at(settings.place).idle_counts)) {}

void Board::record(const Activity& activity, std::uint64_t seed, std::span<std::uint8_t> trace) const {
  const std::size_t stride = settings_.read_every;
  const std::size_t clocks = trace.size() * stride;
  if (activity.clocks() > longest_inference(clocks))
    throw Error("the capture is too short for the victim; lengthen it");
  Random random(seed, Stream::simulated_trace);
  // Without a trigger the inference lies about the middle, and its start wanders over a tenth of the capture.
  const std::size_t free_start = (clocks - activity.clocks()) / 2 - clocks / 20 + random.below(clocks / 10 + 1);
  const std::size_t start = settings_.capture == Capture::triggered ? triggered_start(clocks) : free_start;

  std::vector<float> levels(trace.size());
  if (!settings_.noiseless) noise_.generate(random, stride, levels);
  const std::vector<float> droop = supply_.droop(activity);
  for (std::size_t i = divide_up(start, stride); i < std::min(divide_up(start + droop.size(), stride), levels.size());
       ++i) {
    levels[i] -= droop[i * stride - start];
  }
  std::ranges::transform(levels, trace.begin(), [&](float level) { return sensor_.read(idle_level_ + level); });
}

std::uint8_t capture(const IntegerNetwork& victim, Image input, const Board& board, std::uint64_t seed,
                     std::span<std::uint8_t> trace) {
  Activity activity;
  const Activations logits = run_network(victim, input, activity);
  board.record(activity, seed, trace);
  return class_of(logits);
}

}  // namespace sidelight::testbed
