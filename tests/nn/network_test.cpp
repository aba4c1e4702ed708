#include "sidelight/nn/optimiser.hpp"
#include "sidelight/nn/plan.hpp"
#include "support/fixtures.hpp"

namespace sidelight::nn {
namespace {

TEST(Presets, HaveTheSizesThatWoutersEtAlPublished) {
  EXPECT_EQ(Plan(parse_network("ascad"), 700, 256).trainable_parameters(), 6'436);
  EXPECT_EQ(Plan(parse_network("ascad-desync50"), 700, 256).trainable_parameters(), 40'668);
  EXPECT_EQ(Plan(parse_network("ascad-desync100"), 700, 256).trainable_parameters(), 42'268);
  EXPECT_EQ(Plan(parse_network("aes-rd"), 3500, 256).trainable_parameters(), 7'016);
  EXPECT_EQ(Plan(parse_network("aes-hd"), 1250, 256).trainable_parameters(), 2'020);
}

TEST(Network, ReadsTextAsPeopleTypeIt) {
  const std::string plain = "conv(8,11,2) leaky-relu batchnorm maxpool(3) dropout(0.25) dense(20) gelu";
  EXPECT_EQ(describe(parse_network(plain)), plain);
  EXPECT_EQ(
      describe(parse_network(" Conv (8, 11, 2), Leaky-ReLU;BatchNorm()\nmaxpool( 3 )dropout(.25) dense(20) GELU ")),
      plain);
}

TEST(Network, RefusesWhatItCannotRead) {
  for (const char* text : {"", "ascad2", "dense", "dense(0)", "dense(1.5)", "dense(10", "dense(ten)", "dense(nan)",
                           "conv(8)", "dropout(1)", "relu(2)", "dense(10))", "(3)", "dense(1e30)"}) {
    EXPECT_THROW(parse_network(text), UsageError) << text;
  }
}

TEST(Plan, RefusesAHugeNetworkBeforeAllocating) {
  EXPECT_THROW(Plan(parse_network("dense(1000000)"), 1'000'000, 9), Error);
}

TEST(Schedule, OneCyclePassesThroughItsCorners) {
  for (const auto& [done, factor] : {std::pair{0.0, 0.1}, {0.2, 0.55}, {0.4, 1.0}, {0.8, 0.1}, {1.0, 0.001}}) {
    EXPECT_NEAR(rate_factor(Schedule::one_cycle, done), factor, 1e-12);
  }
}

}  // namespace
}  // namespace sidelight::nn
