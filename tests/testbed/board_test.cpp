#include "sidelight/testbed/board.hpp"

#include <cmath>
#include <map>

#include "sidelight/numeric/moments.hpp"
#include "support/fixtures.hpp"

namespace sidelight::testbed {
namespace {

std::vector<double> record(const Board& board, const Activity& activity, std::size_t readings, std::uint64_t seed) {
  std::vector<std::uint8_t> trace(readings);
  board.record(activity, seed, trace);
  return {trace.begin(), trace.end()};
}

double mean(std::span<const double> values) { return sample_moments(values).mean; }
double deviation(std::span<const double> values) { return std::sqrt(sample_moments(values).variance); }

std::vector<double> without_ripple(std::vector<double> readings) {
  std::array<double, 7> sums{};
  for (std::size_t i = 0; i < readings.size(); ++i) sums.at(i % 7) += readings[i] * 7 / readings.size();
  for (std::size_t i = 0; i < readings.size(); ++i) readings[i] -= sums.at(i % 7);
  return readings;
}

double autocorrelation(const std::vector<double>& x, std::size_t lag) {
  return std::inner_product(x.begin() + lag, x.end(), x.begin(), 0.0) /
         std::inner_product(x.begin(), x.end(), x.begin(), 0.0);
}

double deviation_of_means(std::span<const double> readings, std::size_t count) {
  std::vector<double> means;
  for (std::size_t at = 0; at + count <= readings.size(); at += count)
    means.push_back(mean(readings.subspan(at, count)));
  return deviation(means);
}

// A convolution that fills the array with random operands for all but its first sixth.
Activity busy_activity() {
  IntegerLayer layer{IntegerLayer::Kind::convolution, {28, 32, 28}, {24, 16, 24}, 5, 5};
  const auto bytes = [](std::size_t count, unsigned seed) {
    const std::vector<std::uint8_t> values = test::random_bytes(count, seed);
    return Activations(values.begin(), values.end());
  };
  layer.weights = bytes(std::size_t{16} * 25 * 32, 1);
  layer.offsets.resize(16);
  Activity activity;
  run_layer(layer, bytes(layer.input.size(), 2), activity);
  return activity;
}

double busy_drop(const BoardSettings& settings) {
  const Board board(settings);
  const Activity activity = busy_activity();
  const std::size_t readings = 200'000 / settings.read_every;
  double drop = 0;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    const auto middle = [&](const Activity& of) {
      return mean(std::span<const double>(record(board, of, readings, seed)).subspan(readings * 2 / 5, readings / 10));
    };
    drop += (middle({}) - middle(activity)) / 5;
  }
  return drop;
}

// The expected figures are those of 131,072 readings from a real ZC706.
TEST(Board, IdleReadingsMatchARealSensor) {
  const Board board({});
  std::map<std::string, std::vector<double>> found;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const std::vector<double> readings = record(board, {}, 131'068, seed);
    const std::vector<double> residual = without_ripple(readings);
    found["mean"].push_back(mean(readings));
    found["deviation"].push_back(deviation(readings));
    found["residual"].push_back(deviation(residual));
    for (const std::size_t lag : {1, 10, 50})
      found["lag " + std::to_string(lag)].push_back(autocorrelation(residual, lag));
    for (const std::size_t count : {10, 50, 150, 1000}) {
      found["means of " + std::to_string(count)].push_back(deviation_of_means(readings, count));
    }
  }
  for (const auto& [name, real] : std::map<std::string, double>{{"deviation", 11.0},
                                                                {"residual", 3.39},
                                                                {"means of 10", 2.67},
                                                                {"means of 50", 1.28},
                                                                {"means of 150", 0.96},
                                                                {"means of 1000", 0.52}}) {
    EXPECT_NEAR(mean(found[name]), real, 0.15 * real) << name;
  }
  EXPECT_NEAR(mean(found["lag 1"]), 0.18, 0.02);
  EXPECT_NEAR(mean(found["lag 10"]), 0.08, 0.02);
  EXPECT_NEAR(mean(found["lag 50"]), 0.02, 0.02);
  EXPECT_NEAR(mean(found["mean"]), 118.7, 1.5);
  EXPECT_NEAR(deviation(found["mean"]), 3, 0.8);
}

TEST(Board, AFullyBusyArrayLowersTheSumByTheSetting) {
  EXPECT_NEAR(busy_drop({}), 30, 3);
  EXPECT_NEAR(busy_drop({.full_load = 7.5}), 7.5, 0.75);
  EXPECT_NEAR(busy_drop({.read_every = 3}), 30, 3);
  EXPECT_EQ(busy_drop({.full_load = 0}), 0);
}

TEST(Board, OtherPlacesHearLessAndIdleElsewhere) {
  for (const Place place : {Place::top_left, Place::center, Place::bottom_right}) {
    const Coupling coupling = coupling_at(place);
    // The multipliers make about four fifths of a busy array's toggles.
    const double weight = 0.8 * coupling.unit_weights[multipliers] + 0.2 * coupling.unit_weights[accumulators];
    const double expected = 30 * coupling.gain * weight;
    EXPECT_NEAR(busy_drop({.place = place}), expected, 0.2 * expected) << place_names.of(place);
    const Board board({.place = place});
    std::vector<double> means(100);
    for (std::uint64_t seed = 0; seed < means.size(); ++seed) means[seed] = mean(record(board, {}, 700, seed));
    EXPECT_NEAR(mean(means), coupling.idle_counts, 2) << place_names.of(place);
  }
}

TEST(Supply, RingsAndSettlesWithinHalfAMicrosecond) {
  Activity step;
  for (auto& toggles : step.toggles) toggles.assign(40, 100);
  const std::vector<float> droop = Supply(coupling_at(Place::beside), 30).droop(step);
  const auto [lowest, highest] = std::ranges::minmax(std::span(droop).first(4));
  EXPECT_GT(highest, 1.2 * droop[39]);
  EXPECT_LT(lowest, 0.9 * droop[39]);
  for (std::size_t t = 5; t < 40; ++t) EXPECT_NEAR(droop[t], droop[39], 0.05 * droop[39]);
  EXPECT_NEAR(droop.back(), 0, 1e-3);
}

TEST(Board, OnlyATriggerFixesTheStart) {
  const Activity activity = busy_activity();
  const auto starts = [&](Capture capture) {
    const Board board({.capture = capture});
    std::vector<double> found;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
      const std::vector<double> busy = record(board, activity, 200'000, seed);
      found.push_back(std::ranges::mismatch(busy, record(board, {}, 200'000, seed)).in1 - busy.begin());
    }
    return deviation(found);
  };
  EXPECT_LT(starts(Capture::triggered), 2);
  EXPECT_NEAR(starts(Capture::free_running), 20'000 / std::sqrt(12), 2000);
}

TEST(Board, ReplaysRealReadingsInStepWithTheirRipple) {
  std::vector<double> readings(30'000);
  for (std::size_t i = 0; i < readings.size(); ++i) readings[i] = i % 7 == 0 ? 140 : 115;
  const std::vector<double> replayed = record(Board({}, readings), {}, 70'000, 1);
  EXPECT_NEAR(deviation(replayed), deviation(readings), 0.15 * deviation(readings));
  EXPECT_LT(deviation(without_ripple(replayed)), 1.5);
}

TEST(DelayLines, CountRisesWithTheLevelAndSaturates) {
  const DelayLines sensor(0);
  EXPECT_EQ(sensor.read(-1e9F), 0);
  EXPECT_EQ(sensor.read(1e9F), 255);
  EXPECT_NEAR(sensor.read(0), 128, 16);
  for (int level = -200; level < 200; ++level) EXPECT_LE(sensor.read(level), sensor.read(level + 1));
  for (int count = 60; count < 200; ++count) EXPECT_NEAR(sensor.read(sensor.level_of(count + 0.5)), count, 1);
}

}  // namespace
}  // namespace sidelight::testbed
