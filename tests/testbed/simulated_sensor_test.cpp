#include "sidelight/testbed/simulated_sensor.hpp"

#include "sidelight/sensor/calibration.hpp"
#include "support/fixtures.hpp"

namespace sidelight::testbed {
namespace {

TEST(SimulatedSensor, CalibratedByTheDriverReadsAsTheTestbedsOwn) {
  for (const auto& [name, place] : place_names.entries) {
    const Board board({place});
    const Workload idle;
    SimulatedSensor bus(board, idle, true, 7);
    sensor::Driver driver(bus);
    sensor::calibrate(driver, 1);
    driver.start({});
    std::vector<std::uint32_t> words(5000);
    driver.fill(words);
    Timeline timeline(board, idle, 7);
    const std::span<const float> levels = timeline.levels(0, words.size());
    for (std::size_t i = 0; i < words.size(); ++i) ASSERT_EQ(words[i], board.sensor().read(levels[i])) << name << i;
  }
}

}  // namespace
}  // namespace sidelight::testbed
