#include "sidelight/core/plugin.hpp"
#include "sidelight/nn/cpu/engine.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "support/fixtures.hpp"

namespace sidelight::nn {
namespace {

using namespace test;

struct Pairing {
  const char* network;
  Shape input{37};
  EngineOptions options{};
};

// The same network in both engines, and traces for three and a half batches.
struct EnginePair {
  static constexpr std::size_t count = 28;
  static constexpr std::size_t classes = 9;

  explicit EnginePair(Pairing pairing) : plan(parse_network(pairing.network), pairing.input, classes) {
    pairing.options.batch_size = 8;
    pairing.options.optimiser.weight_decay = 0.5;
    // Adam would otherwise blow up the rounding in a gradient that should be zero.
    pairing.options.optimiser.epsilon = 1e-3;
    std::vector<float> start = initial_parameters(plan, std::vector<double>(classes, 1), 3);
    std::ranges::transform(start, normal_numbers(start.size(), 4), start.begin(),
                           [](float value, float noise) { return value + 0.02F * noise; });
    // SIDELIGHT_TEST_DEVICE=cuda checks a GPU.
    const char* device = std::getenv("SIDELIGHT_TEST_DEVICE");  // NOLINT(concurrency-mt-unsafe)
    engines = {make_engine(plan, start, pairing.options, "cpu"),
               make_engine(plan, start, pairing.options, device != nullptr ? device : "torch-cpu")};
  }

  template <typename Find>
  void expect_same(Find find, double tolerance) {
    const std::vector<float> ours = find(*engines[0]);
    const std::vector<float> theirs = find(*engines[1]);
    ASSERT_EQ(ours.size(), theirs.size());
    for (std::size_t i = 0; i < ours.size(); ++i)
      ASSERT_NEAR(ours[i], theirs[i], tolerance * (1 + std::abs(ours[i]))) << "at " << i;
  }

  void expect_same_predictions(const Inputs& inputs) {
    expect_same(
        [&](Engine& engine) {
          std::vector<float> out(inputs.rows.count * classes);
          engine.predict(inputs, out);
          return out;
        },
        1e-4);
  }

  Plan plan;
  std::vector<float> traces = normal_numbers(count * plan.samples(), 1);
  Standardisation standardisation{std::vector<double>(plan.samples(), 0.25), std::vector<double>(plan.samples(), 0.8)};
  Inputs floats{rows_of(traces, plan.samples()), standardisation};
  std::vector<std::uint32_t> rows = Random(1, Stream::shuffle).permutation(count);
  std::vector<std::uint8_t> labels = random_bytes(count, 2, classes);
  std::array<std::unique_ptr<Engine>, 2> engines;
};

class TorchEngine : public testing::TestWithParam<Pairing> {
 protected:
  void SetUp() override {
    if (!exists(plugin_path("torch"))) GTEST_SKIP() << "the torch engine is not built";
  }
};

TEST_P(TorchEngine, PredictsAsTheCpuEngineDoes) {
  EnginePair pair(GetParam());
  pair.expect_same_predictions(pair.floats);
}

TEST_P(TorchEngine, FindsTheSameLossAndGradient) {
  EnginePair pair(GetParam());
  pair.expect_same(
      [&](Engine& engine) {
        std::vector<float> out(pair.plan.parameters());
        const double loss = engine.gradient(pair.floats, Examples{pair.rows, pair.labels}.slice(0, 7), out);
        out.push_back(loss);
        return out;
      },
      2e-4);
}

TEST_P(TorchEngine, TakesTheSameStepsAndAveragesThem) {
  EnginePair pair(GetParam());
  std::vector<Blend> blends;
  blends.reserve(pair.rows.size());
  for (const std::uint32_t row : pair.rows) blends.push_back({(row + 3) % 28, row % 4 * 0.25F});
  pair.expect_same(
      [&](Engine& engine) {
        std::vector<float> out;
        for (const float share : {1.0F, 0.5F, 0.25F}) {
          const Examples examples{pair.rows, pair.labels, share == 1 ? std::span<const Blend>() : blends};
          out.push_back(engine.train(pair.floats, examples, std::array{1e-3, 2e-3, 5e-4, 1e-3}));
          engine.add_to_average(share);
        }
        for (int turn = 0; turn < 2; ++turn) {
          engine.swap_average();
          std::ranges::copy(engine.parameters(), std::back_inserter(out));
        }
        return out;
      },
      3e-4);
}

INSTANTIATE_TEST_SUITE_P(
    Layers, TorchEngine,
    testing::Values(Pairing{"dense(5)"}, Pairing{"dense(6) relu"}, Pairing{"dense(6) leaky-relu(0.3)"},
                    Pairing{"dense(6) elu"}, Pairing{"dense(6) selu"}, Pairing{"dense(6) gelu"},
                    Pairing{"dense(6) silu"}, Pairing{"dense(6) tanh"}, Pairing{"dense(6) sigmoid"},
                    Pairing{"conv(3,5)"}, Pairing{"conv(3,4) conv(2,6,3)"}, Pairing{"conv(3,5,2,0) conv(2,3,1,2)"},
                    Pairing{"conv(48,1) conv(64,8,1,1) conv(96,3,2,0)", {21}}, Pairing{"conv(3,3) batchnorm"},
                    Pairing{"conv(3,3) tanh batchnorm avgpool(5)"}, Pairing{"conv(5,3) layernorm(0.001)"},
                    Pairing{"avgpool(2)"}, Pairing{"conv(3,3) avgpool(4)"}, Pairing{"conv(3,3) maxpool(5)"},
                    Pairing{"conv(3,3) maxpool"}, Pairing{"conv(3,3) crop(30)"}, Pairing{"dense(4) dropout(0)"},
                    Pairing{"conv(3,3,4) bigru(5) bigru(4)"}, Pairing{"conv2d(3,3) conv2d(2,3,1)", {7, 1, 9}},
                    Pairing{"conv2d(3,2) maxpool2d(2) conv(2,2)", {8, 1, 10}}, Pairing{"aes-rd", {701}}));

INSTANTIATE_TEST_SUITE_P(
    Training, TorchEngine,
    testing::Values(Pairing{"ascad", {37}, {.loss = Loss::cer}}, Pairing{"ascad", {37}, {.loss = Loss::cer_shuffled}},
                    Pairing{"ascad", {37}, {.loss = Loss::ranking, .class_weights = {1, 2, 3, 1, 0, 1, 1, 1, 4}}},
                    Pairing{"ascad", {37}, {.class_weights = {1, 2, 3, 1, 0, 1, 1, 1, 4}}},
                    Pairing{"ascad", {37}, {.most_shift = 5}}, Pairing{"conv(2,3)", {37}, {.most_shift = 5}}));

TEST_F(TorchEngine, TakesEveryNumberTypeAndPartOfAWindow) {
  EnginePair pair({"dense(5)"});
  for (const auto& [name, type] : number_type_names.entries) {
    const double offset = size_of(type) < 4 || type == NumberType::float32 ? 50 : 1e9;
    std::vector<double> values;
    values.reserve(pair.traces.size());
    for (const float value : pair.traces) values.push_back(offset + std::round(8 * value));
    std::vector<std::byte> stored(values.size() * size_of(type));
    from_doubles(values, type, stored.data());
    std::shared_ptr<void> on_device;
    const Window window{{stored.data(), type, EnginePair::count, 37}, pair.rows, on_device};
    const Standardisation standardisation(std::vector(37, offset), std::vector(37, 0.125));
    pair.expect_same_predictions({window.rows.slice(3, 20), standardisation, &window});
    EXPECT_TRUE(on_device) << name;
  }
}

TEST_F(TorchEngine, DropoutKeepsTheMeanAndFollowsTheSeed) {
  const auto gradient_under = [](std::uint64_t seed) {
    EnginePair pair({"dropout(0.75)", {4000}, {.seed = seed}});
    std::vector<float> out(pair.plan.parameters());
    pair.engines[1]->gradient(pair.floats, Examples{pair.rows, pair.labels}.slice(0, 1), out);
    // For one row, a weight's gradient is its input times that of its unit's bias.
    const float bias = out[out.size() - EnginePair::classes];
    for (std::size_t i = 0; i < 4000; ++i)
      out[i] /= bias * (pair.traces[pair.rows[0] * std::size_t{4000} + i] - 0.25F) * 0.8F;
    out.resize(4000);
    return out;
  };
  const std::vector<float> factors = gradient_under(1);
  EXPECT_NEAR(std::ranges::count(factors, 0), 3000, 120);
  EXPECT_NEAR(std::ranges::max(factors), 4, 0.01);
  EXPECT_EQ(factors, gradient_under(1));
  EXPECT_NE(factors, gradient_under(2));
}

}  // namespace
}  // namespace sidelight::nn
