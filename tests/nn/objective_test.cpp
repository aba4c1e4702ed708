#include "sidelight/nn/cpu/objective.hpp"

#include <cmath>

#include "sidelight/leakage/target.hpp"
#include "support/fixtures.hpp"

namespace sidelight::nn::cpu {
namespace {

using namespace test;

struct Batch {
  Batch(std::size_t rows, std::size_t class_count)
      : classes(class_count), logits(normal_numbers(rows * classes, 1)), labels(random_bytes(rows, 2, classes)) {}

  double log_q(std::size_t row, std::size_t label) const {
    double sum = 0;
    for (std::size_t other = 0; other < classes; ++other) sum += std::exp(logits[row * classes + other]);
    return logits[row * classes + label] - std::log(sum);
  }

  double mean_loss(Objective& objective) {
    gradient.resize(logits.size());
    return objective(logits.data(), labels, gradient.data()) / labels.size();
  }

  std::size_t classes;
  std::vector<float> logits;
  std::vector<std::uint8_t> labels;
  std::vector<float> gradient;
};

TEST(Objective, EachLossIsItsFormula) {
  for (const std::size_t classes : {2, 9, 256}) {
    Batch batch(70, classes);
    std::vector<float> weights(classes);
    std::iota(weights.begin(), weights.end(), 1);
    double plain = 0;
    double weighted = 0;
    double shuffled = 0;
    double ranking = 0;
    for (std::size_t row = 0; row < 70; ++row) {
      const double own = batch.log_q(row, batch.labels[row]);
      plain -= own / 70;
      weighted -= weights[batch.labels[row]] * own / 70;
      for (const std::uint8_t other : batch.labels) shuffled -= batch.log_q(row, other) / 70 / 70;
      for (std::size_t label = 0; label < classes; ++label)
        ranking += label == batch.labels[row] ? 0 : std::log1p(std::exp(batch.log_q(row, label) - own)) / 70;
    }
    const auto loss = [&](Loss kind, const std::vector<float>& by_class) {
      Objective objective(kind, classes, by_class, 0);
      return batch.mean_loss(objective);
    };
    EXPECT_NEAR(loss(Loss::cross_entropy, weights), weighted, 1e-5 * weighted);
    EXPECT_NEAR(loss(Loss::cer, {}), plain / shuffled, 1e-5);
    EXPECT_NEAR(loss(Loss::ranking, {}), ranking, 1e-5 * ranking);
    // Three standard errors of a mean over 7,000 labels.
    EXPECT_NEAR(loss(Loss::cer_shuffled, {}), plain / shuffled, 3 / std::sqrt(7000) / shuffled);
    EXPECT_NE(loss(Loss::cer_shuffled, {}), loss(Loss::cer, {}));
  }
}

TEST(Objective, GradientsMatchCentralDifferences) {
  for (const auto& [name, loss] : loss_names.entries) {
    Batch batch(7, 19);
    Objective objective(loss, 19,
                        is_cer(loss) ? std::vector<float>() : std::vector<float>{0.5, 2, 3, 0.1, 4, 2, 0.3, 5}, 0);
    batch.mean_loss(objective);
    const std::vector<float> gradient = batch.gradient;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      batch.logits[i] += 0.03F;
      const double above = batch.mean_loss(objective);
      batch.logits[i] -= 0.06F;
      EXPECT_NEAR((above - batch.mean_loss(objective)) / 0.06, gradient[i], 1e-4 + 2e-3 * std::abs(gradient[i]))
          << name << " " << i;
      batch.logits[i] += 0.03F;
    }
  }
}

// A model of the Hamming weight under key 0, which is right more often than chance and far from the binomial.
struct Paper : Batch {
  static constexpr std::size_t traces = 10'240;

  Paper() : Batch(traces, 9) {
    for (std::size_t row = 0; row < traces; ++row) {
      labels[row] = label(row, 0);
      logits[row * 9 + labels[row]] += 2;
    }
  }

  static std::uint8_t label(std::size_t row, std::uint8_t key) { return std::popcount(aes::sbox[(row % 256) ^ key]); }

  // H(p_k, q) of equation 10.
  double cross_entropy(std::uint8_t key) const {
    double sum = 0;
    for (std::size_t row = 0; row < traces; ++row) sum -= table[row * 9 + label(row, key)] / traces;
    return sum;
  }

  std::vector<double> table;
};

TEST(Objective, CerFollowsEquations17And18) {
  Paper paper;
  const std::array<double, 9> binomial{1, 8, 28, 56, 70, 56, 28, 8, 1};
  double divergence = 0;
  double entropy = 0;
  for (std::size_t i = 0; i < paper.logits.size(); ++i) {
    const double share = binomial[i % 9] / 256;
    divergence += share * (std::log(share) - paper.table.emplace_back(paper.log_q(i / 9, i % 9))) / Paper::traces;
    entropy -= share * std::log(share) / Paper::traces;
  }
  double all_keys = 0;
  for (unsigned key = 0; key < 256; ++key) all_keys += paper.cross_entropy(key) / 256;
  EXPECT_NEAR(all_keys, divergence + entropy, 1e-9) << "equation 17 is exact";

  const double true_key = paper.cross_entropy(0);
  const double equation_11 = true_key / ((256 * all_keys - true_key) / 255);
  const double equation_18 = true_key / (divergence + entropy);
  EXPECT_LT(equation_11, 0.6);
  EXPECT_NEAR(equation_18, equation_11, equation_11 / 255) << "the true key is one of the 256";
  Objective objective(Loss::cer, 9, {}, 0);
  EXPECT_NEAR(paper.mean_loss(objective), equation_18, 1e-4);
}

}  // namespace
}  // namespace sidelight::nn::cpu
