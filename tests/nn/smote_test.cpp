#include "sidelight/nn/smote.hpp"

#include <set>

#include "support/fixtures.hpp"

namespace sidelight::nn {
namespace {

using namespace test;

constexpr std::size_t width = 21;

// Classes of 900, 600, 3 and 1, and one that is absent.
struct Uneven {
  Uneven() {
    for (std::size_t i = 0; i < 1500; ++i) labels.push_back(i % 5 < 3 ? 0 : 1);
    labels.insert(labels.end(), {2, 4, 2, 2});
    traces = normal_numbers(labels.size() * width, 1);
  }

  Inputs inputs() const { return {rows_of(traces, width), standardisation}; }

  // How many of its class are nearer to a row than its partner is.
  std::size_t nearer(std::size_t row, std::size_t partner) const {
    const auto distance = [&](std::size_t other) {
      double sum = 0;
      for (std::size_t i = 0; i < width; ++i) sum += std::pow(traces[row * width + i] - traces[other * width + i], 2);
      return sum;
    };
    std::size_t count = 0;
    for (std::size_t other = 0; other < labels.size(); ++other) {
      count += other != row && labels[other] == labels[row] && distance(other) < distance(partner) ? 1 : 0;
    }
    return count;
  }

  std::vector<std::uint8_t> labels;
  std::vector<float> traces;
  Standardisation standardisation = Standardisation::scaling(width);
};

TEST(Smote, EvensTheClassesWithBlendsOfTheFiveNearest) {
  const Uneven data;
  const ExampleList list = smote(data.inputs(), data.labels, 0, {.threads = 2});
  for (const int label : {0, 1, 2, 4}) EXPECT_EQ(std::ranges::count(list.labels, label), 900);
  ASSERT_EQ(list.rows.size(), 3600);
  std::set<std::size_t> ranks;
  for (std::size_t i = data.labels.size(); i < list.rows.size(); ++i) {
    const std::uint32_t partner = list.blends[i].partner;
    EXPECT_EQ(data.labels[list.rows[i]], list.labels[i]);
    EXPECT_EQ(data.labels[partner], list.labels[i]);
    EXPECT_EQ(partner == list.rows[i], list.labels[i] == 4) << "only a lone trace is copied";
    ranks.insert(data.nearer(list.rows[i], partner));
  }
  EXPECT_EQ(ranks, (std::set<std::size_t>{0, 1, 2, 3, 4}));
}

TEST(Smote, ABlendLiesBetweenItsTwoRows) {
  const Uneven data;
  const ExampleList list = smote(data.inputs(), data.labels, 0, {});
  std::vector<float> made(list.rows.size() * width);
  gather(data.inputs(), list.view(), false, made.data());
  EXPECT_TRUE(std::ranges::equal(std::span(made).first(data.traces.size()), data.traces));
  for (std::size_t i = data.traces.size(); i < made.size(); ++i) {
    const Blend& blend = list.blends[i / width];
    EXPECT_NEAR(made[i],
                std::lerp(data.traces[list.rows[i / width] * width + i % width],
                          data.traces[blend.partner * width + i % width], blend.share),
                1e-5);
  }
}

}  // namespace
}  // namespace sidelight::nn
