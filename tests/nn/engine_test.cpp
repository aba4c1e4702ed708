#include "sidelight/nn/cpu/engine.hpp"

#include <cmath>

#include "sidelight/nn/cpu/kernels/random_mask.hpp"
#include "support/fixtures.hpp"

namespace sidelight::nn::cpu {
namespace {

using namespace test;

struct Case {
  const char* network;
  std::size_t samples = 37;
  std::size_t rows = 7;
  std::size_t classes = 9;
  int threads = 1;
  // Makes the samples an image with rows this long.
  std::size_t breadth = 1;
};

// A network with random parameters, and one batch for it.
struct Bench {
  explicit Bench(const Case& c)
      : plan(parse_network(c.network), Shape{c.samples / c.breadth, 1, c.breadth}, c.classes),
        traces(normal_numbers(c.rows * c.samples, 1)),
        standardisation(Standardisation::scaling(c.samples)),
        inputs{rows_of(traces, c.samples), standardisation},
        rows(first_rows(c.rows)),
        labels(random_bytes(c.rows, 2, c.classes)),
        engine(plan, initial_parameters(plan, std::vector<double>(c.classes, 1), 3),
               {.batch_size = c.rows, .threads = c.threads}) {
    // Off their special starting values, where a missing term could hide.
    const std::vector<float> noise = normal_numbers(plan.parameters(), 4);
    for (std::size_t i = 0; i < noise.size(); ++i) engine.writable_parameters()[i] += 0.02F * noise[i];
  }

  double loss(std::vector<float>& gradient) { return engine.gradient(inputs, {rows, labels}, gradient); }

  double difference(std::size_t parameter, float step) {
    std::vector<float> unused(plan.parameters());
    float& value = engine.writable_parameters()[parameter];
    const float middle = value;
    value = middle + step;
    const double above = loss(unused);
    value = middle - step;
    const double below = loss(unused);
    value = middle;
    return (above - below) / (2 * step);
  }

  Plan plan;
  std::vector<float> traces;
  Standardisation standardisation;
  Inputs inputs;
  std::vector<std::uint32_t> rows;
  std::vector<std::uint8_t> labels;
  Engine engine;
};

// Some of a layer's parameters, always with its first and last.
std::vector<std::size_t> sample_of(const PlannedLayer& layer) {
  const std::size_t count = layer.kind == LayerKind::batch_norm ? layer.parameters / 2 : layer.parameters;
  std::vector<std::size_t> sample;
  for (std::size_t i = 0; i < count; i += count / 23 + 1) {
    sample.insert(sample.end(), {layer.first_parameter + i, layer.first_parameter + count - 1 - i / 32});
  }
  return sample;
}

TEST(FrozenEngine, PredictsAsOneThatLearns) {
  for (const Case& c :
       {Case{"dense(77) selu dense(9) dense(32) tanh", 301, 7, 256, 1},
        Case{"dense(200) relu dense(20) relu dense(333)", 701, 50, 9, 2}, Case{"dense(33) relu", 3001, 23, 9, 3}}) {
    Bench bench(c);
    Engine frozen(bench.plan, bench.engine.parameters(), {.batch_size = c.rows, .threads = c.threads, .frozen = true});
    std::vector<float> expected(c.rows * c.classes);
    std::vector<float> found(expected.size());
    bench.engine.predict(bench.inputs, expected);
    frozen.predict(bench.inputs, found);
    for (std::size_t i = 0; i < found.size(); ++i) ASSERT_NEAR(found[i], expected[i], 1e-4) << c.network;
  }
}

class Gradient : public testing::TestWithParam<Case> {};

TEST_P(Gradient, MatchesCentralDifferences) {
  Bench bench(GetParam());
  std::vector<float> gradient(bench.plan.parameters());
  bench.loss(gradient);
  for (const PlannedLayer& layer : bench.plan.layers) {
    for (const std::size_t i : sample_of(layer)) {
      // A long step may cross a kink, and a short one drowns in rounding; one of them must agree.
      double error = 1;
      for (const float step : {1e-2F, 3e-3F, 1e-3F, 3e-4F, 1e-4F}) {
        if (error > 1e-4) error = std::min(error, std::abs(bench.difference(i, step) - gradient[i]));
      }
      EXPECT_LT(error, 3e-4 + 0.01 * std::abs(gradient[i])) << GetParam().network << ", parameter " << i;
    }
  }
}

TEST_P(Gradient, OfTheInputMatchesCentralDifferences) {
  Bench bench(GetParam());
  const std::vector<float> weights = normal_numbers(GetParam().rows * GetParam().classes, 5);
  const auto weighted_logits = [&] {
    return std::inner_product(weights.begin(), weights.end(), bench.engine.logits(bench.inputs).begin(), 0.0);
  };
  weighted_logits();
  // An earlier pass must leave no mark.
  bench.engine.trace_back(normal_numbers(weights.size(), 6), Depth::input);
  const std::span<const float> found = bench.engine.trace_back(weights, Depth::input).gradient;
  const std::vector<float> gradient(found.begin(), found.end());
  const std::size_t pooled = bench.traces.size() / gradient.size();
  for (std::size_t i = 0; i + 3 < GetParam().samples; i += GetParam().samples / 13 + 1) {
    double error = 1;
    const float middle = bench.traces[i];
    for (const float step : {3e-2F, 1e-2F, 1e-3F}) {
      bench.traces[i] = middle + step;
      const double above = weighted_logits();
      bench.traces[i] = middle - step;
      error = std::min(error, std::abs((above - weighted_logits()) / (2 * step) - gradient[i / pooled] / pooled));
    }
    bench.traces[i] = middle;
    EXPECT_LT(error, 1e-3 + 0.01 * std::abs(gradient[i / pooled])) << GetParam().network << ", sample " << i;
  }
}

INSTANTIATE_TEST_SUITE_P(
    Layers, Gradient,
    testing::Values(
        Case{"conv(3,5,2,0) crop(11) conv(4,3,1,2) layernorm(0.01) leaky-relu(0.3)"}, Case{"dense(5)"},
        Case{"dense(17) relu dense(3) leaky-relu"}, Case{"dense(33) elu dense(4) selu", 70, 11},
        Case{"dense(6) gelu dense(6) silu"}, Case{"dense(6) tanh dense(6) sigmoid", 37, 7, 256},
        Case{"dense(8) batchnorm tanh dense(4) batchnorm selu", 37, 7, 2}, Case{"dense(20) tanh dropout(0.4) dense(5)"},
        Case{"batchnorm conv(3,4) tanh conv(18,5) tanh"}, Case{"conv(3,5,2) tanh conv(4,2,3) tanh conv(2,50)"},
        Case{"conv(5,3) tanh avgpool(4) conv(3,1) maxpool(2)"}, Case{"avgpool(2) conv(17,3) tanh batchnorm avgpool(5)"},
        Case{"maxpool(3) conv(4,3) batchnorm gelu dropout(0.2) avgpool(100)"}, Case{"ascad"},
        Case{"avgpool(2) conv(16,50) elu batchnorm avgpool(50) conv(32,3) elu batchnorm avgpool(7)", 2103, 12},
        Case{"conv(5,3) layernorm gelu conv(19,1) layernorm avgpool"}, Case{"bigru(3) bigru(17) maxpool", 9},
        Case{"conv2d(10,3) tanh maxpool2d(2) conv2d(20,2) tanh", 99, 2, 9, 1, 11},
        Case{"maxpool2d(3) conv2d(3,2,1) tanh conv2d(4,3,2) maxpool2d", 143, 4, 9, 1, 13},
        Case{"conv2d(4,3,1) conv(20,1) layernorm gelu bigru(40) dropout(0.3) bigru(33) avgpool", 93, 23, 4, 3, 3},
        Case{"conv2d(30,5) tanh conv2d(30,4) tanh maxpool2d(4)", 400, 5, 9, 3, 20},
        // Large enough for oneDNN, and for threads with uneven shares.
        Case{"conv(33,3) tanh conv(48,13) tanh conv(40,9,2) tanh avgpool(4)", 22, 5, 9, 3},
        Case{"conv(20,9) tanh batchnorm avgpool(7) conv(9,11) silu maxpool(3)", 1000, 10, 9, 3},
        Case{"dense(203) tanh dense(151) tanh dense(150) gelu dense(170) tanh", 150, 53, 9, 3},
        Case{"dense(600) tanh dense(601) tanh", 600, 6, 9, 2}));

TEST(Engine, ThreadsChangeOnlyRounding) {
  Case c{"conv(20,9) tanh batchnorm avgpool(7) dropout(0.1) dense(90) tanh dense(400) tanh", 400, 53};
  Bench one(c);
  c.threads = 3;
  Bench three(c);
  std::vector<float> expected(one.plan.parameters());
  std::vector<float> actual(expected.size());
  EXPECT_NEAR(one.loss(expected), three.loss(actual), 1e-5);
  for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(expected[i], actual[i], 1e-5) << i;
}

TEST(Engine, ManyStepsInOneCallEqualOneAtATime) {
  Bench together({"ascad"});
  Bench apart({"ascad"});
  const std::vector<std::uint32_t> rows{3, 1, 4, 1, 5, 2, 6, 5, 3, 5, 0, 2, 3, 4, 6, 2};
  const std::vector<std::uint8_t> labels = random_bytes(rows.size(), 5, 9);
  const std::vector<double> rates{0.01, 0.02, 0.03};
  double loss = 0;
  for (std::size_t i = 0; i < 3; ++i) {
    const std::size_t count = i < 2 ? 7 : 2;
    loss += apart.engine.train(apart.inputs, {{&rows[7 * i], count}, {&labels[7 * i], count}}, {&rates[i], 1});
  }
  EXPECT_EQ(together.engine.train(together.inputs, {rows, labels}, rates), loss);
  EXPECT_TRUE(std::ranges::equal(together.engine.parameters(), apart.engine.parameters()));
}

TEST(Engine, EveryPresetHearsBothEndsOfATraceOfAnyLength) {
  for (const char* preset : {"ascad", "ascad-desync50", "ascad-desync100", "aes-rd", "aes-hd"}) {
    for (const std::size_t samples : {1, 2, 3, 49, 1399}) {
      Bench bench({preset, samples, 1});
      std::vector<float> before(9);
      std::vector<float> after(9);
      for (const std::size_t changed : {std::size_t{0}, samples - 1}) {
        bench.engine.predict(bench.inputs, before);
        bench.traces[changed] += 5;
        bench.engine.predict(bench.inputs, after);
        EXPECT_NE(before, after) << preset << ", sample " << changed << " of " << samples;
      }
    }
  }
}

TEST(Engine, WildInputsGiveProbabilitiesThatSumToOne) {
  Bench bench({"ascad"});
  for (float& sample : bench.traces) sample *= 1e6F;
  std::vector<float> out(63);
  bench.engine.predict(bench.inputs, out);
  double total = 0;
  for (const float log_probability : out) total += std::exp(log_probability);
  EXPECT_NEAR(total, 7, 1e-4);
}

TEST(Dropout, DropsItsShareIndependentlyAndKeepsTheMean) {
  const std::vector<float> ones(100'003, 1);
  std::vector<float> first(ones.size());
  std::vector<float> second(ones.size());
  drop_at_random(ones.data(), ones.size(), 0.25, Random(0, Stream::dropout, 1)(), first.data());
  drop_at_random(ones.data(), ones.size(), 0.25, Random(0, Stream::dropout, 2)(), second.data());
  EXPECT_NEAR(std::ranges::count(first, 0.0F) / 1e5, 0.25, 0.005);
  EXPECT_NEAR(std::accumulate(first.begin(), first.end(), 0.0) / 1e5, 1, 0.007);
  EXPECT_NEAR(std::inner_product(first.begin(), first.end(), second.begin(), 0.0) / 1e5, 1, 0.012);
  EXPECT_NEAR(std::inner_product(first.begin() + 1, first.end(), first.begin(), 0.0) / 1e5, 1, 0.015);
}

}  // namespace
}  // namespace sidelight::nn::cpu
