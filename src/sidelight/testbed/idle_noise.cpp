#include "sidelight/testbed/idle_noise.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/math/distributions/normal.hpp>
#include <charconv>
#include <cmath>
#include <numbers>
#include <tuple>

#include "sidelight/core/error.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/core/text_file.hpp"

namespace sidelight::testbed {
namespace {

// Fitted to 131,072 idle readings from a ZC706, in counts. The sensor samples at 142.857 MHz and is read at 10 MHz, so
// its readings go round seven phases of the clock tree's ripple.
constexpr std::array<double, 7> ripple{106.0, 106.9, 109.0, 122.8, 124.2, 128.0, 134.1};
struct Hum {
  double period;
  double variance;
};
constexpr std::array<Hum, 5> hums{{{88, 0.25}, {21, 0.35}, {21.0 / 5, 0.45}, {3, 0.47}, {21.0 / 8, 0.25}}};
constexpr std::size_t cycle_clocks = std::size_t{88} * 21;
struct Wandering {
  double deviation;
  double clocks;
};
constexpr Wandering fast{1.38, 26};
constexpr Wandering slow{0.43, 2000};
constexpr float white_deviation = 2.65F;
// Between captures. An assumption, from the 4 to 6 counts of another kind of sensor.
constexpr float drift_deviation = 3;

// A capture is pieced together from stretches of a record this long, each in step with the ripple.
constexpr std::size_t stretch_clocks = 2100;
// Ten stretches for training traces, and ten for tests.
constexpr std::size_t fewest_readings = 20 * stretch_clocks;

}  // namespace

std::vector<double> read_idle_readings(const std::filesystem::path& path) {
  std::vector<double> readings;
  for (const auto& [line, text] : read_column(path)) {
    double reading = 0;
    const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), reading);
    const bool number = failure == std::errc{} && end == text.data() + text.size();
    const bool heading = failure != std::errc{} && readings.empty();
    if (heading) continue;
    if (!(number && reading >= 0 && reading <= 256 && reading == std::floor(reading))) {
      throw Error(path.string(),
                  fmt::format("line {} is '{:.40}'; each reading must be a whole number from 0 to 256", line, text));
    }
    readings.push_back(reading);
  }
  if (readings.size() < fewest_readings) {
    throw Error(path.string(), fmt::format("has {}; record at least {}", counted(readings.size(), "reading"),
                                           with_commas(fewest_readings)));
  }
  return readings;
}

IdleNoise::IdleNoise(std::span<const double> readings, const DelayLines& sensor)
    : quantiles_(quantile_count), cycle_(cycle_clocks) {
  for (std::size_t i = 0; i < quantile_count; ++i) {
    quantiles_[i] = boost::math::quantile(boost::math::normal(), (i + 0.5) / quantile_count);
  }
  const double mean = std::reduce(ripple.begin(), ripple.end()) / ripple.size();
  for (std::size_t t = 0; t < cycle_clocks; ++t) {
    cycle_[t] = ripple.at(t % ripple.size()) - mean;
    for (const Hum& hum : hums)
      cycle_[t] += std::sqrt(2 * hum.variance) * std::sin(2 * std::numbers::pi * t / hum.period);
  }
  if (readings.empty()) return;
  // A reading says only that the level was somewhere within a step.
  Random within_step(0, Stream::board, 2);
  for (const double reading : readings) recorded_.push_back(sensor.level_of(reading + within_step.uniform()));
  const double centre = std::accumulate(recorded_.begin(), recorded_.end(), 0.0) / recorded_.size();
  for (float& level : recorded_) level -= centre;
}

float IdleNoise::draw_offset(Random& random) const { return drift_deviation * normal(random()); }

void IdleNoise::generate(Random& random, std::size_t stride, std::span<float> levels) const {
  const float offset = draw_offset(random);
  Flow(*this, random, stride).next(offset, levels);
}

IdleNoise::Flow::Flow(const IdleNoise& noise, Random& random, std::size_t stride)
    : noise_(noise), random_(random), stride_(stride) {
  if (noise.recorded_.empty()) {
    quick_ = start(fast.deviation, fast.clocks);
    lasting_ = start(slow.deviation, slow.clocks);
  }
  at_ = random.below(noise.recorded_.empty() ? cycle_clocks : ripple.size());
}

IdleNoise::Flow::Wander IdleNoise::Flow::start(double deviation, double clocks) {
  const float kept = std::exp(stride_ / -clocks);
  return {kept, static_cast<float>(deviation * std::sqrt(1 - kept * kept)),
          static_cast<float>(deviation * noise_.normal(random_()))};
}

void IdleNoise::Flow::next(float offset, std::span<float> levels) {
  if (noise_.recorded_.empty()) return model(offset, levels);
  replay(offset, levels);
}

void IdleNoise::Flow::model(float offset, std::span<float> levels) {
  // Copies stay in registers.
  auto [random, quick, lasting, phase] = std::tuple(random_, quick_, lasting_, at_);
  for (float& level : levels) {
    const std::uint64_t bits = random();
    level = offset + noise_.cycle_[phase] + white_deviation * noise_.normal(bits) +
            quick.next(noise_.normal(bits >> 16U)) + lasting.next(noise_.normal(bits >> 32U));
    phase += stride_;
    if (phase >= cycle_clocks) phase %= cycle_clocks;
  }
  std::tie(random_, quick_, lasting_, at_) = std::tuple(random, quick, lasting, phase);
}

void IdleNoise::Flow::replay(float offset, std::span<float> levels) {
  const std::size_t period = ripple.size();
  for (float& level : levels) {
    if (at_ >= end_) {
      at_ = at_ % period + period * random_.below((noise_.recorded_.size() - stretch_clocks) / period);
      end_ = at_ + stretch_clocks;
    }
    level = offset + noise_.recorded_[at_];
    at_ += stride_;
  }
}

}  // namespace sidelight::testbed
