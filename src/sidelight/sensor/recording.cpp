#include "sidelight/sensor/recording.hpp"

#include <algorithm>
#include <vector>

#include "sidelight/sensor/capture_header.hpp"

namespace sidelight::sensor {
namespace {

// The sensor's own queue is so short that a system call after every poll would lose readings.
std::span<std::uint32_t> gather(Driver& driver, std::span<std::uint32_t> into) {
  const auto due = driver.bus().now() + std::chrono::milliseconds(20);
  std::size_t count = 0;
  for (int polls = 1; count < into.size() && (polls % 64 != 0 || driver.bus().now() < due); ++polls)
    count += driver.read(into.subspan(count)).size();
  return into.first(count);
}

}  // namespace

std::string Recording::advice() const {
  if (lost == 0) return {};
  return std::to_string(lost) +
         " readings were lost, and the capture marks where; raise --period, or build the sensor with its buffer";
}

Recording record(Driver& driver, const Settings& settings, std::uint64_t readings,
                 const std::function<bool(std::span<const std::byte>)>& put) {
  CaptureHeader header{.clock_hertz = driver.shape().clock_hertz,
                       .period = settings.period,
                       .average = settings.average,
                       .sensors = driver.shape().sensors,
                       .taps = driver.shape().taps,
                       .simulated = driver.bus().is_simulated() ? 1U : 0U};
  for (std::size_t i = 0; i < std::min(header.delays.size(), driver.delays().size()); ++i)
    header.delays.at(i) = map::delay_coarse.of(driver.delays()[i].coarse) | map::delay_fine.of(driver.delays()[i].fine);
  Recording done;
  bool wanted = put(std::as_bytes(std::span(&header, 1)));
  driver.start(settings);
  std::vector<std::uint32_t> buffer(4096);
  while (wanted && done.readings < readings) {
    const std::span words =
        gather(driver, std::span(buffer).first(std::min<std::uint64_t>(readings - done.readings, buffer.size())));
    for (const std::uint32_t word : words) {
      const bool gap = map::gap_mark.in(word) != 0;
      done.lost += gap ? map::gap_lost.in(word) : 0;
      done.readings += gap ? 0 : 1;
    }
    wanted = put(std::as_bytes(words));
  }
  return done;
}

}  // namespace sidelight::sensor
