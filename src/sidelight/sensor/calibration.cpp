#include "sidelight/sensor/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "sidelight/core/error.hpp"

namespace sidelight::sensor {
namespace {

// A prime, so that readings meet every phase of a ripple from other clocks.
constexpr std::uint32_t probing_period = 11;

// Readings that are lost in between do no harm.
std::vector<std::uint32_t> take(Driver& driver, Mode mode, std::uint32_t sensor, std::size_t readings) {
  std::vector<std::uint32_t> words(readings * driver.words_in_reading(mode));
  driver.start({.period = probing_period, .mode = mode, .sensor = sensor});
  driver.fill(words);
  return words;
}

// [sensor][setting]
std::vector<std::vector<Calibrated>> try_all(Driver& driver, std::size_t readings) {
  std::vector<std::vector<Calibrated>> tried(driver.shape().sensors);
  for (std::uint32_t coarse = 0; coarse <= map::delay_coarse.largest(); ++coarse) {
    for (std::uint32_t fine = 0; fine <= map::delay_fine.largest(); ++fine) {
      for (std::uint32_t sensor = 0; sensor < tried.size(); ++sensor) driver.set_delay(sensor, {coarse, fine});
      const std::vector<std::uint32_t> words = take(driver, Mode::counts, 0, readings);
      for (std::uint32_t sensor = 0; sensor < tried.size(); ++sensor) {
        double sum = 0;
        for (std::size_t at = sensor / 4; at < words.size(); at += words.size() / readings)
          sum += BitField{sensor % 4 * 8, 8}.in(words[at]);
        tried[sensor].push_back({{coarse, fine}, sum / readings});
      }
    }
  }
  return tried;
}

// A falling edge gives the same counts, but they would rise as the voltage falls.
bool shows_rising_edge(Driver& driver, std::uint32_t sensor, Delay delay, std::size_t readings) {
  driver.set_delay(sensor, delay);
  const std::vector<std::uint32_t> words = take(driver, Mode::raw, sensor, readings);
  const std::uint32_t taps = driver.shape().taps;
  int near_less_far = 0;
  for (std::size_t at = 0; at < words.size(); at += words.size() / readings) {
    for (std::uint32_t tap = 0; tap < taps; ++tap) {
      if (BitField{tap % 32, 1}.in(words[at + tap / 32]) != 0) near_less_far += tap < taps / 2 ? 1 : -1;
    }
  }
  return near_less_far > 0;
}

}  // namespace

std::vector<Calibrated> calibrate(Driver& driver, std::size_t readings) {
  const double taps = driver.shape().taps;
  const auto off_centre = [&](const Calibrated& setting) { return std::abs(setting.mean_count - taps / 2); };
  std::vector<Calibrated> chosen;
  const auto fail = [&](std::size_t sensor) {
    throw Error(driver.name(), "no setting of sensor " + std::to_string(sensor) +
                                   " puts the clock's rising edge near the middle of its taps; change the sample "
                                   "clock or the placement, or raise TAPS");
  };
  for (std::vector<Calibrated>& settings : try_all(driver, readings)) {
    const auto sensor = static_cast<std::uint32_t>(chosen.size());
    std::ranges::stable_sort(settings, {}, off_centre);
    const auto best = std::ranges::find_if(settings, [&](const Calibrated& setting) {
      return off_centre(setting) < taps / 2 - 1 && shows_rising_edge(driver, sensor, setting.delay, readings);
    });
    if (best == settings.end()) fail(sensor);
    chosen.push_back(*best);
  }
  // A fine step can be longer than the taps, so a few sensors may have no better place than near an end.
  const auto near_end = [&](const Calibrated& setting) { return off_centre(setting) > taps * 3 / 8; };
  if (4 * std::ranges::count_if(chosen, near_end) > std::ssize(chosen))
    fail(std::ranges::find_if(chosen, near_end) - chosen.begin());
  driver.stop();
  return chosen;
}

std::string to_text(std::span<const Delay> delays) {
  std::string text;
  for (const auto& [coarse, fine] : delays)
    text += (text.empty() ? "" : ",") + std::to_string(coarse) + ":" + std::to_string(fine);
  return text;
}

void set_delays(Driver& driver, const std::string& text) {
  std::istringstream items(text + ",");
  for (std::uint32_t sensor = 0; sensor < driver.shape().sensors; ++sensor) {
    Delay delay;
    char colon = 0;
    char comma = 0;
    items >> delay.coarse >> colon >> delay.fine >> comma;
    const bool ends_here = items.peek() == std::istringstream::traits_type::eof();
    if (colon != ':' || comma != ',' || delay.coarse > map::delay_coarse.largest() ||
        delay.fine > map::delay_fine.largest() || ends_here != (sensor + 1 == driver.shape().sensors)) {
      throw UsageError("the delays cannot be '" + text + "'; give coarse:fine for each of the " +
                       std::to_string(driver.shape().sensors) +
                       " sensors, with commas between, as calibration prints them");
    }
    driver.set_delay(sensor, delay);
  }
}

}  // namespace sidelight::sensor
