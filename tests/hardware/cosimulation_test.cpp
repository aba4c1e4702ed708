// The real driver talks AXI to the real Verilog.

#include <Sensor0.h>
#include <Sensor15.h>

#include <bit>
#include <cmath>

#include "rig.hpp"
#include "sidelight/core/error.hpp"
#include "sidelight/sensor/calibration.hpp"
#include "sidelight/testbed/supply.hpp"

namespace sidelight::test {
namespace {

using namespace sensor;
using Words = std::vector<std::uint32_t>;

Words take(Driver& driver, std::size_t count) {
  Words words(count);
  driver.fill(words);
  return words;
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& failure) {
    return failure.what();
  }
  return "nothing was refused";
}

// Makes the sum of the taps the clock's number modulo 257, so that each reading tells its own time.
template <typename Model>
void count_clocks(Rig<Model>& rig) {
  rig.silicon.forced = [&rig](int sensor) -> std::uint32_t {
    return (1ULL << std::clamp(static_cast<int>(rig.clocks % 257) - 32 * sensor, 0, 32)) - 1;
  };
}

// Checks that the words and their gaps account for every period, and returns the readings lost.
std::size_t check_time_base(const Words& words, std::uint32_t period) {
  std::size_t lost = 0;
  std::size_t expected = map::reading_sum.in(words.front());
  for (const std::uint32_t word : words) {
    const bool gap = map::gap_mark.in(word) != 0;
    if (!gap && map::reading_sum.in(word) != expected % 257) {
      ADD_FAILURE() << "word " << &word - words.data() << " is out of time";
      break;
    }
    lost += gap ? map::gap_lost.in(word) : 0;
    expected += std::size_t{period} * (gap ? map::gap_lost.in(word) : 1);
  }
  return lost;
}

// A convolution on random operands, which fills the array.
std::vector<float> droop_of_a_layer() {
  testbed::IntegerLayer layer{testbed::IntegerLayer::Kind::convolution, {6, 8, 6}, {4, 8, 4}, 3, 3};
  testbed::Activations input(layer.input.size());
  layer.weights.resize(layer.output.channels * layer.taps() * layer.input.channels);
  layer.offsets.resize(layer.output.channels);
  Random random(1, Stream::board);
  std::ranges::generate(input, std::ref(random));
  std::ranges::generate(layer.weights, std::ref(random));
  testbed::Activity activity;
  run_layer(layer, input, activity);
  return testbed::Supply(testbed::coupling_at(testbed::Place::beside), 30).droop(activity);
}

TEST(Sensor, ADroopOfTheTestbedReadsAsItsModelSays) {
  const testbed::DelayLines lines(0);
  Rig<Sensor0> rig;
  rig.silicon.routing = lines.routing();
  rig.silicon.forced = nullptr;
  Driver driver(rig);
  rig.rests_lines = true;
  for (const Calibrated& sensor : calibrate(driver, 1)) EXPECT_NEAR(sensor.mean_count, 16, 12);
  rig.rests_lines = rig.silicon.resting = false;

  // Each of the accelerator's clocks is 14 of the sensor's, and gives one reading.
  const std::vector<float> droop = droop_of_a_layer();
  driver.start({.stream = true});
  // A word comes out some 22 clocks after its sample, which puts each sample in the middle of a step, two words on.
  while (rig.streamed.empty()) rig.cycle();
  rig.after_clock = [&, start = rig.clocks] {
    rig.silicon.slowing = lines.slowing(-droop[(rig.clocks - start) / 14 % droop.size()]);
  };
  while (rig.streamed.size() < droop.size()) rig.cycle();
  for (std::size_t clock = 0; clock + 2 < droop.size(); ++clock) {
    EXPECT_NEAR(map::reading_sum.in(rig.streamed[clock + 2]), lines.read(-droop[clock]), 1) << "clock " << clock;
  }
  EXPECT_GT(map::reading_sum.in(rig.streamed.front()) - std::ranges::min(rig.streamed), 20);
}

TEST(Sensor, CalibrationFailsLoudlyWhereNoSettingCentresTheEdge) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  // Sensor 3 shows only a falling edge, and the others a rising one.
  rig.silicon.forced = [](int sensor) { return sensor == 3 ? 0xFFFF0000 : 0xFFFF; };
  EXPECT_NE(refusal([&] { calibrate(driver, 1); }).find("no setting of sensor 3"), std::string::npos);
  rig.silicon.forced = [](int) { return 7; };
  EXPECT_NE(refusal([&] { calibrate(driver, 1); }).find("no setting of sensor 0"), std::string::npos);
}

TEST(Sensor, EveryOutputShowsTheSameTaps) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  const Words taps{0, UINT32_MAX, 0xA5C3'0F19, 1, 0x8000'0000, 0x7FFF'FFFF, 0x1234'5678, 0xFFFF'0F0F};
  rig.silicon.forced = [&](int sensor) { return taps[sensor]; };
  driver.start({.mode = Mode::counts});
  const Words counts = take(driver, 2);
  std::uint32_t sum = 0;
  for (std::uint32_t sensor = 0; sensor < 8; ++sensor) {
    driver.start({.mode = Mode::raw, .sensor = sensor});
    EXPECT_EQ(take(driver, 1).front(), taps[sensor]);
    EXPECT_EQ(counts[sensor / 4] >> sensor % 4 * 8 & 255, std::popcount(taps[sensor]));
    sum += std::popcount(taps[sensor]);
  }
  driver.start({.period = 14, .average = 9});
  EXPECT_EQ(take(driver, 3), Words(3, 9 * sum));
}

TEST(Sensor, CountsSideBySideAreOfOneClockEvenWhenReadingsAreLost) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  rig.silicon.forced = [&](int) { return (1U << rig.clocks % 31) - 1; };
  driver.start({.period = 3, .mode = Mode::counts});
  const Words words = take(driver, 400);
  EXPECT_TRUE(driver.overflowed());
  for (std::size_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i], (words[i & ~1U] & 255) * 0x0101'0101) << i;
}

TEST(Sensor, FullScaleNeverWraps) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  rig.silicon.forced = [](int) { return UINT32_MAX; };
  for (const std::uint32_t average : {1, 255}) {
    driver.start({.period = 255, .average = average});
    EXPECT_EQ(take(driver, 2), Words(2, 256 * average));
  }
  EXPECT_THROW(driver.start({.period = 256, .average = 256}), UsageError);
  // Past the driver, the sum saturates.
  rig.reset();
  rig.write(map::pace_at, map::pace_period.of(255) | map::pace_average.of(255));
  rig.write(map::run_at, 1);
  EXPECT_EQ(take(driver, 2), Words(2, 65'535));
}

TEST(Sensor, KeepsTimeAtUnrelatedClocksUnderBackPressure) {
  for (const double bus_nanoseconds : {2.9, 6.999, 7.0, 9.87, 41.3}) {
    for (const double readiness : {1.0, 0.7, 0.02}) {
      Rig<Sensor0> rig(bus_nanoseconds);
      Driver driver(rig);
      count_clocks(rig);
      rig.sink_readiness = readiness;
      driver.start({.stream = true});
      while (rig.streamed.size() < 200) rig.cycle();
      const bool keeps_up = bus_nanoseconds / readiness < 14 * 7;
      EXPECT_EQ(check_time_base(rig.streamed, 14) == 0, keeps_up) << bus_nanoseconds << " " << readiness;
      EXPECT_EQ(driver.overflowed(), !keeps_up);
      EXPECT_EQ(std::vector(rig.packet_ends.begin(), rig.packet_ends.begin() + 3),
                (std::vector<std::size_t>{63, 127, 191}));
    }
  }
}

TEST(Sensor, AGapIsCountedExactlyAtTheFastestPace) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  count_clocks(rig);
  driver.start({.period = 2});
  EXPECT_GT(check_time_base(take(driver, 500), 2), 100);
  driver.start({.period = 100});
  EXPECT_EQ(check_time_base(take(driver, 40), 100), 0);
  EXPECT_FALSE(driver.overflowed());
}

// 32,768 words last 10.09 ms at 3.25 million readings a second. A slow sample clock gives that rate in fewer steps.
TEST(Sensor, TheBufferRidesOutAStallOfTenMilliseconds) {
  Rig<Sensor15> rig(39.7, 154);
  Driver driver(rig);
  count_clocks(rig);
  driver.start({.period = 2});
  rig.wait_clocks(10'000'000 / 154);
  EXPECT_EQ(check_time_base(take(driver, 300), 2), 0);
  EXPECT_FALSE(driver.overflowed());
  // Now it is let overflow, which is flagged, and what it held is still whole.
  rig.wait_clocks(2000);
  EXPECT_TRUE(driver.overflowed());
  EXPECT_GT(check_time_base(take(driver, 33'000), 2), 0);
}

TEST(Sensor, MarksAndNumbersEachInference) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  driver.start({.period = 20});
  // The shortest pulse that is allowed, then a long one.
  rig.after_clock = [&, start = rig.clocks] {
    const std::uint64_t time = rig.clocks - start;
    rig.model.trigger = (time >= 103 && time < 105) || (time >= 203 && time < 280) ? 1 : 0;
  };
  std::string seen;
  for (const std::uint32_t word : take(driver, 18))
    seen += static_cast<char>((map::reading_busy.in(word) != 0 ? 'A' : '0') + map::reading_inference.in(word));
  EXPECT_EQ(seen, "00000B1111CCCCC222");
}

TEST(Sensor, SettingsAreLockedWhileItRuns) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  count_clocks(rig);
  driver.start({.period = 50});
  rig.write(map::pace_at, map::pace_period.of(7));
  rig.write(map::output_at, map::output_mode.of(2));
  EXPECT_EQ(check_time_base(take(driver, 20), 50), 0);
}

TEST(Sensor, AResetAtAnyPointOfATransferIsNoticedAndLeavesNothingBehind) {
  for (int delay = 0; delay < 12; ++delay) {
    Rig<Sensor15> rig(delay % 2 == 0 ? 2.9 : 9.87);
    Driver driver(rig);
    count_clocks(rig);
    driver.start({.period = 3, .mode = Mode::counts, .stream = delay % 3 == 0});
    rig.sink_readiness = 0.3;
    rig.wait_clocks(100);
    rig.model.s_axi_araddr = map::data_at;
    rig.model.s_axi_arvalid = 1;
    for (int cycle = 0; cycle < delay; ++cycle) rig.cycle();
    rig.reset();
    rig.wait_clocks(50);
    EXPECT_EQ(rig.read(map::waiting_at) | rig.read(map::run_at) | rig.model.m_axis_tvalid, 0);
    driver.start({.period = 30});
    EXPECT_EQ(check_time_base(take(driver, 40), 30), 0);
  }
}

TEST(Sensor, AStoppedClockIsAnErrorAndNeverQuiet) {
  Rig<Sensor0> rig;
  Driver driver(rig);
  driver.start({});
  rig.sample_clock_runs = false;
  EXPECT_NE(refusal([&] { take(driver, 100); }).find("check that sample_clk runs"), std::string::npos);
}

}  // namespace
}  // namespace sidelight::test
