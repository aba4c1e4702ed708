#include "sidelight/guard/views/alignment.hpp"
#include "sidelight/guard/views/envelope.hpp"
#include "sidelight/guard/views/ripple.hpp"
#include "support/fixtures.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t samples = 4001;

// Unit noise under a strong ripple, with a burst of 1,000 samples that starts at a random place.
struct Bursts {
  explicit Bursts(double strength, std::size_t count = 300) : values(test::normal_numbers(count * samples, 1)) {
    const std::vector<float> burst = test::normal_numbers(1000, 2);
    const std::vector<float> ripple = test::normal_numbers(5, 3);
    Random random(0, Stream::shuffle);
    for (std::size_t row = 0; row < count; ++row) {
      starts.push_back(1200 + random.below(400));
      const std::size_t phase = random.below(5);
      for (std::size_t i = 0; i < samples; ++i) values[row * samples + i] += 100 + 8 * ripple[(i + phase) % 5];
      for (std::size_t i = 0; i < burst.size(); ++i) values[row * samples + starts.back() + i] += strength * burst[i];
    }
  }

  TraceSet set() const { return {"bursts", std::make_shared<ViewTable>(rows_of(values, samples))}; }
  std::span<const float> raw(std::size_t row) const { return std::span(values).subspan(row * samples, samples); }
  std::vector<float> clean(std::size_t row) const {
    std::vector<float> out(samples);
    remove_ripple(raw(row), 5, out);
    return out;
  }

  std::vector<float> values;
  std::vector<std::ptrdiff_t> starts;
};

TEST(Ripple, IsFoundOnlyWhereThereIsOne) {
  EXPECT_EQ(find_ripple(Bursts(1).set(), {}), 5);
  const std::vector<float> noise = test::normal_numbers(40 * samples, 1);
  EXPECT_EQ(find_ripple({"noise", std::make_shared<ViewTable>(rows_of(noise, samples))}, {}), 1);
}

TEST(Ripple, IsNotConfusedWithALoudRhythmOfTheDevice) {
  Bursts bursts(0);
  for (std::size_t i = 0; i < bursts.values.size(); ++i) {
    if (i % samples > 700 && i % samples < 3300 && i % samples % 4 == 0) bursts.values[i] -= 15;
  }
  EXPECT_EQ(find_ripple(bursts.set(), {}), 5);
}

TEST(Template, FindsABurstWeakerThanTheNoiseToTheSample) {
  const Bursts bursts(0.4);
  const Template pattern = Template::fit(bursts.set(), 5, {.threads = 2}).value();
  Fourier fourier(samples);
  const auto origin = [&](std::size_t row) {
    return bursts.starts[row] - pattern.find(fourier.forward(bursts.clean(row)), fourier).shift;
  };
  for (std::size_t row = 1; row < bursts.starts.size(); ++row) ASSERT_EQ(origin(row), origin(0)) << row;
  EXPECT_LT(pattern.find(fourier.forward(test::normal_numbers(samples, 9)), fourier).strength, pattern.least_match);
}

TEST(Template, IsNotConjuredFromNoise) { EXPECT_FALSE(Template::fit(Bursts(0).set(), 5, {})); }

TEST(Envelope, StartsWhereActivityDoes) {
  const Bursts bursts(4, 40);
  const Envelope view = Envelope::fit(bursts.set(), 5, {});
  EXPECT_NEAR(view.noise, 1, 0.1);
  const std::size_t channels = view.shape().channels;
  const std::size_t start = std::ranges::find(view.edges, 0) - view.edges.begin();
  std::vector<float> seen(view.shape().size());
  for (std::size_t row = 0; row < 40; ++row) {
    view.look({bursts.raw(row), bursts.clean(row)}, seen);
    // The third channel is the log of the variance, which goes from 1 to 17.
    EXPECT_LT(seen[(start - 4) * channels + 2], 1) << row;
    EXPECT_GT(seen[(start + 16) * channels + 2], 1.3) << row;
  }
}

}  // namespace
}  // namespace sidelight::guard
