#include <algorithm>

#include "support/fixtures.hpp"

namespace sidelight::test {
namespace {

// Trace i is {i, i, i}.
std::shared_ptr<MemoryTable> numbered_traces(std::int32_t count) {
  std::vector<std::int32_t> numbers;
  for (std::int32_t i = 0; i < count; ++i) numbers.insert(numbers.end(), 3, i);
  return std::make_shared<MemoryTable>(rows_of(numbers, 3));
}

// Checks each row against its position, and returns the positions.
std::vector<std::uint32_t> checked_positions(const Window& window) {
  window.rows.visit([&](auto numbers) {
    for (std::size_t i = 0; i < numbers.size(); ++i) ASSERT_EQ(as_double(numbers[i]), window.positions[i / 3]);
  });
  return {window.positions.begin(), window.positions.end()};
}

TEST(TraceStream, GivesEachTraceOnceWithinAnyBudget) {
  const Runtime runtime;
  for (const std::size_t memory : {1, 100, 5'000, 120'011, 120'012, 1'000'000}) {
    TraceStream stream({"memory", numbered_traces(10'001)}, memory, runtime);
    std::vector<std::uint32_t> seen;
    const auto collect = [&](const Window& window) {
      EXPECT_LE(window.rows.count * 12, std::max<std::size_t>(memory, 12));
      std::ranges::copy(checked_positions(window), std::back_inserter(seen));
    };
    stream.in_order(collect);
    EXPECT_EQ(seen, first_rows(10'001));
    seen.clear();
    Random random(0, Stream::shuffle);
    stream.mixed(random, collect);
    std::ranges::sort(seen);
    EXPECT_EQ(seen, first_rows(10'001));
  }
}

TEST(TraceStream, MixedWindowsComeFromAllOverTheSet) {
  const Runtime runtime;
  TraceStream stream({"memory", numbered_traces(100'000)}, 120'000, runtime);
  Random random(0, Stream::shuffle);
  stream.mixed(random, [](const Window& window) {
    EXPECT_NEAR(std::accumulate(window.positions.begin(), window.positions.end(), 0.0) / window.rows.count, 50'000,
                8'000);
  });
}

TEST(TraceStream, ReadsASetThatFitsOnlyOnce) {
  const Runtime runtime;
  const auto table = numbered_traces(1000);
  TraceStream stream({"memory", table}, 12'000, runtime);
  Random random(0, Stream::shuffle);
  stream.in_order([](const Window&) {});
  stream.mixed(random, [](const Window&) {});
  EXPECT_EQ(table->rows_read, 1000);
}

TEST(TraceStream, UnpacksASlowSetOnceAndReadsItsSelection) {
  const Runtime runtime;
  const auto table = numbered_traces(1000);
  table->packed = true;
  std::vector<std::uint32_t> odd(499);
  for (std::uint32_t i = 0; i < odd.size(); ++i) odd[i] = 2 * i + 1;
  TraceStream stream(TraceSet("memory", table).slice(2, 998).select(odd), 1000, runtime);
  Random random(0, Stream::shuffle);
  std::vector<std::size_t> rows_read;
  for (int pass = 0; pass < 3; ++pass) {
    stream.mixed(random, [](const Window& window) {
      window.rows.visit([&](auto numbers) { EXPECT_EQ(as_double(numbers.back()), 2 * window.positions.back() + 3); });
    });
    rows_read.push_back(table->rows_read);
  }
  EXPECT_EQ(rows_read[2], rows_read[1]);
}

TEST(Standardisation, MatchesTheFormulaForEveryTypeAndLength) {
  for (const auto& entry : number_type_names.entries) {
    const std::string_view name = entry.first;
    const NumberType type = entry.second;
    for (const std::size_t samples : {2, 3, 15, 32, 33, 71}) {
      const std::vector<std::uint8_t> values = random_bytes(2 * samples, 1, 128);
      std::vector<double> mean(samples);
      std::vector<double> scale(samples);
      std::iota(mean.begin(), mean.end(), 0.5);
      std::iota(scale.begin(), scale.end(), 1);
      const Standardisation standardisation(mean, scale);
      std::vector<float> full(samples);
      std::vector<float> halved(samples / 2);
      visit_type(type, [&]<typename T>(T) {
        std::vector<T> stored(values.size());
        for (std::size_t i = 0; i < values.size(); ++i) stored[i] = hwy::ConvertScalarTo<T>(values[i]);
        const Rows rows{std::as_bytes(std::span(stored)).data(), type, 2, samples};
        standardisation.apply(rows, std::vector<std::uint32_t>{1}, false, full.data());
        standardisation.apply(rows, std::vector<std::uint32_t>{1}, true, halved.data());
      });
      for (std::size_t i = 0; i < samples; ++i) ASSERT_EQ(full[i], (values[samples + i] - mean[i]) * scale[i]) << name;
      for (std::size_t i = 0; i < halved.size(); ++i) {
        const std::size_t count = i + 1 == halved.size() ? samples - 2 * i : 2;
        ASSERT_NEAR(halved[i], std::accumulate(&full[2 * i], &full[2 * i] + count, 0.0) / count, 1e-3) << name;
      }
    }
  }
}

TEST(Standardisation, KeepsASmallSignalOnALargeOffsetAndIgnoresConstants) {
  const Runtime runtime;
  const std::vector<std::int64_t> numbers{4'000'000'000'000, 5, 4'000'000'000'002, 5};
  const Rows rows = rows_of(numbers, 2);
  TraceStream stream({"memory", std::make_shared<MemoryTable>(rows)}, 100, runtime);
  std::vector<float> out(4);
  Standardisation::fit(stream, runtime).apply(rows, first_rows(2), false, out.data());
  EXPECT_EQ(out, (std::vector<float>{-1, 0, 1, 0}));
}

}  // namespace
}  // namespace sidelight::test
