#include <cmath>
#include <map>
#include <numbers>
#include <numeric>
#include <utility>

#include "sidelight/traces/alignment/fitting.hpp"
#include "support/fixtures.hpp"

namespace sidelight {
namespace {

using namespace test;

constexpr std::size_t samples = 301;
constexpr std::size_t marked = 200;

// Each trace is a stretch of one long signal in noise, and has a spike where the signal's marked sample went.
struct Capture {
  template <typename Place>
  Capture(std::size_t count, Place place_of) : values(normal_numbers(count * samples, 1)) {
    const std::vector<float> signal = normal_numbers(2 * samples, 2);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::size_t place = place_of(i / samples, i % samples);
      values[i] = 0.4F * values[i] + (place == marked ? 6 : signal[place]);
    }
  }

  std::optional<FittedAlignment> fit() const {
    TraceStream stream(float_traces(values, samples), 1U << 30U, runtime);
    return fit_alignment(stream.traces(), Standardisation::fit(stream, runtime), runtime);
  }

  // The share of the traces whose spike ends up in the most common place.
  double agreement(const Alignment& alignment) const {
    std::vector<float> moved(values.size());
    const TraceSet aligned = align(alignment, float_traces(values, samples), runtime);
    aligned.read(0, aligned.size(), std::as_writable_bytes(std::span(moved)));
    std::vector<double> shares(samples);
    for (std::size_t at = 0; at < moved.size(); at += samples) {
      const std::span row = std::span(moved).subspan(at, samples);
      shares[std::ranges::max_element(row) - row.begin()] += 1.0 / aligned.size();
    }
    return std::ranges::max(shares);
  }

  Runtime runtime{.threads = 2};
  std::vector<float> values;
};

TEST(Alignment, LeavesAlignedTracesAndNoiseAlone) {
  Capture capture(500, [](std::size_t, std::size_t sample) { return sample; });
  EXPECT_FALSE(capture.fit());
  capture.values = normal_numbers(500 * samples, 3);
  EXPECT_FALSE(capture.fit());
}

TEST(Alignment, UndoesWholeShifts) {
  const Capture capture(500, [](std::size_t trace, std::size_t sample) { return sample + trace * 7 % 61; });
  const FittedAlignment fitted = capture.fit().value();
  EXPECT_FALSE(fitted.alignment.elastic);
  EXPECT_NEAR(fitted.effect.variance_left, 0.16 / 1.28, 0.03);
  EXPECT_NEAR(capture.agreement(fitted.alignment), 1, 1e-9);
}

TEST(Alignment, UndoesDelaysWithinTheTrace) {
  const Capture capture(500, [](std::size_t trace, std::size_t sample) {
    return sample + (sample > 40 ? trace * 7 % 23 : 0) + (sample > 110 ? trace * 5 % 19 : 0) +
           (sample > 250 ? trace % 17 : 0);
  });
  const FittedAlignment fitted = capture.fit().value();
  EXPECT_TRUE(fitted.alignment.elastic);
  EXPECT_GT(capture.agreement(fitted.alignment), 0.98);
}

TEST(Alignment, TellsClockCyclesApartByWhereTracesVary) {
  // The mean is only a clock of period 20, so it cannot tell these shifts apart. Three cycles carry random data.
  Capture capture(6000, [](std::size_t, std::size_t sample) { return sample; });
  capture.values = normal_numbers(capture.values.size(), 3);
  const std::vector<float> data = normal_numbers(std::size_t{6000} * 16, 4);
  const auto shift_of = [](std::size_t trace) { return trace * 7 % 45; };
  for (std::size_t i = 0; i < capture.values.size(); ++i) {
    const std::size_t place = i % samples + shift_of(i / samples);
    const std::size_t cycle = place / 20;
    capture.values[i] += 8 * std::sin(place * std::numbers::pi / 10) +
                         (cycle == 4 || cycle == 5 || cycle == 9 ? data[i / samples * 16 + cycle] : 0);
  }
  const Alignment alignment = capture.fit().value().alignment;
  Aligner aligner(alignment);
  std::map<int, double> shares;
  for (std::uint32_t trace = 0; trace < 6000; ++trace) {
    std::vector<float> own(samples);
    alignment.units().apply(rows_of(capture.values, samples), {&trace, 1}, false, own.data());
    shares[aligner.shifts_of(own.data()).front() + static_cast<int>(shift_of(trace))] += 1.0 / 6000;
  }
  EXPECT_GT(std::ranges::max(shares | std::views::values), 0.85);
}

int nearest_shift(const Alignment& alignment, std::span<const float> trace) {
  const double level = std::accumulate(trace.begin(), trace.end(), 0.0) / trace.size();
  const Columns compared = alignment.compared();
  std::map<double, int> shifts;
  for (int shift = -static_cast<int>(alignment.reach); std::cmp_less_equal(shift, alignment.reach); ++shift) {
    double squares = 0;
    std::size_t count = 0;
    for (std::size_t at = compared.first; at < compared.end(); ++at) {
      if (at + shift >= trace.size()) continue;
      squares += std::pow(trace[at + shift] - level - alignment.reference[at], 2);
      ++count;
    }
    if (2 * count >= compared.count) shifts[squares / count] = shift;
  }
  return shifts.begin()->second;
}

// On noise, where any error in a distance changes the winner.
TEST(Alignment, FindsTheNearestShiftForAnyWindowAndReach) {
  for (const Columns window : {Columns{0, samples}, {0, 40}, {7, 33}, {120, 64}, {250, 45}, {samples - 9, 9}}) {
    for (const std::size_t reach : {1, 12, 90, 300}) {
      const Alignment alignment{.reach = reach, .reference = normal_numbers(samples, 5), .window = window};
      Aligner aligner(alignment);
      for (std::uint64_t seed = 10; seed < 20; ++seed) {
        const std::vector<float> trace = normal_numbers(samples, seed);
        EXPECT_EQ(aligner.shifts_of(trace.data()).front(), nearest_shift(alignment, trace))
            << window.first << ", " << reach;
      }
    }
  }
}

}  // namespace
}  // namespace sidelight
