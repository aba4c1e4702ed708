#include <gtest/gtest.h>

#include <Eigen/Core>

#include <numeric>

#include "sidelight/core/random.hpp"
#include "sidelight/leakage/custom_leakage.hpp"
#include "sidelight/leakage/statistics/correlators.hpp"
#include "sidelight/leakage/statistics/ttest.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/derived_tables.hpp"

namespace sidelight {
namespace {

constexpr std::size_t count = 700;
constexpr std::size_t samples = 37;

struct Capture {
  std::vector<double> values = std::vector<double>(count * samples);
  std::vector<std::uint8_t> texts = std::vector<std::uint8_t>(count * 16);
  TraceSet traces;

  explicit Capture(NumberType type) : traces(fill(type)) {
    traces.add_field("ciphertext", {table_of(rows_of(texts, 16)), "test"});
  }

 private:
  TraceSet fill(NumberType type) {
    Random random(1, Stream::features);
    for (double& value : values) value = random.below(120);
    for (std::uint8_t& text : texts) text = random.below(256);
    return {"test", converted(table_of(rows_of(values, samples)), type)};
  }
};

class Statistics : public testing::TestWithParam<NumberType> {};

INSTANTIATE_TEST_SUITE_P(Types, Statistics,
                         testing::Values(NumberType::int8, NumberType::uint16, NumberType::float16, NumberType::float32,
                                         NumberType::int64));

TEST_P(Statistics, MergedPowerSumsGiveTheCentralMoments) {
  const Capture capture(GetParam());
  std::vector<std::byte> stored(count * capture.traces.trace_bytes());
  const Rows rows = capture.traces.read(0, count, stored);
  std::vector<std::uint32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  PowerSums first(rows.slice(0, 5), 6);
  PowerSums second(rows.slice(300, 30), 6);
  first.add(rows, std::span(all).first(300));
  second.add(rows, std::span(all).subspan(300));
  first.merge(second);
  for (std::size_t sample = 0; sample < samples; ++sample) {
    const auto column = Eigen::ArrayXd::Map(&capture.values[sample], count, Eigen::InnerStride<>(samples));
    EXPECT_NEAR(first.moments(sample)[1], column.mean(), 1e-4);
    for (int power = 2; power <= 6; ++power)
      EXPECT_NEAR(first.moments(sample)[power], (column - column.mean()).pow(power).mean(), 1e-5 * std::pow(50, power));
  }
}

TEST_P(Statistics, MergedCovariancesAreThoseOfTheDefinition) {
  const Capture capture(GetParam());
  const Target target{Leakage::last_round_hd, 3};
  const std::vector formulas{Formula(target.leakage.expression(), target.byte)};
  Eigen::ArrayXXd predictions(count, 256);
  for (std::size_t row = 0; row < count; ++row)
    std::ranges::copy(target.labels(std::span(capture.texts).subspan(16 * row, 16)), predictions.row(row).begin());

  for (const CovarianceMethod& method : {direct_method({formulas}), xor_method({formulas}, capture.traces).value()}) {
    const auto accumulate = [&](const TraceSet& part) {
      std::unique_ptr<Covariances> own = method.start(part);
      FieldValues fields(part, {});
      own->add(part, fields, 2);
      return own;
    };
    const auto merged = accumulate(capture.traces.slice(0, 250));
    merged->merge(*accumulate(capture.traces.slice(250, count - 250)));
    const PredictionSums sums = merged->predictions(0);
    merged->solve(2, [&](std::size_t, const float* values) {
      const Eigen::ArrayXd column =
          Eigen::ArrayXd::Map(&capture.values[samples - 1], count, Eigen::InnerStride<>(samples));
      const Eigen::ArrayXd unit = (column - column.mean()).matrix().normalized();
      for (std::size_t key = 0; key < 256; ++key) {
        EXPECT_NEAR(values[key * 16 + 4], (predictions.col(key) * unit).sum(), 1e-3);
        EXPECT_NEAR(sums.sums[key], predictions.col(key).sum(), 1e-6);
        EXPECT_NEAR(sums.squares[key], predictions.col(key).square().sum(), 1e-6);
      }
    });
  }
}

TEST(Formula, EachNamedModelIsItsExpression) {
  const Capture capture(NumberType::int8);
  for (const auto& [name, kind] : leakage_names.entries) {
    for (const std::size_t byte : {0, 7}) {
      const Target written{custom_leakage(Leakage(kind).expression(), std::array{byte}), byte};
      EXPECT_EQ(written.classes(), (Target{kind, byte}.classes())) << name;
      EXPECT_EQ(written.labels(capture.texts), (Target{kind, byte}.labels(capture.texts))) << name;
    }
  }
}

TEST(Formula, OperatorsBindAsInC) {
  const Formula formula({"(x | 3 ^ x & 0x51 << 1 + i) % 251 + x * 2 / 200 - ~x // 256 + hw(x * x) / 9"}, 1);
  aes::ByteTable values{};
  formula.run(std::array{InputValues{every_byte.data(), 1}}, values);
  for (unsigned x = 0; x < 256; ++x)
    EXPECT_EQ(values[x], (x | (3U ^ (x & (0x51U << 2U)))) % 251 + x * 2 / 200 + std::popcount(x * x) / 9);
}

}  // namespace
}  // namespace sidelight
