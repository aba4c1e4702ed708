#pragma once

#include <cmath>

#include "sidelight/leakage/likelihood.hpp"
#include "support/fixtures.hpp"

namespace sidelight::test {

// One sample that is `gain` times the S-box's Hamming weight plus unit noise, with the exact posterior for a gain of
// `believed_gain`.
struct IdealAttack {
  static constexpr std::uint8_t key = 0x2B;

  IdealAttack(std::size_t traces, double gain, double believed_gain, unsigned seed)
      : texts{1, random_bytes(traces, 2 * seed)} {
    const std::vector<float> noise = normal_numbers(traces, 2 * seed + 1);
    for (std::size_t i = 0; i < traces; ++i) {
      labels.push_back(target.label(texts.row(i), key));
      const double sample = gain * (labels.back() - 4) + noise[i];
      std::array<double, 9> joint{};
      for (int weight = 0; weight < 9; ++weight) {
        joint[weight] = prior.share(weight) * std::exp(-std::pow(sample - believed_gain * (weight - 4), 2) / 2);
      }
      for (const double own : joint) {
        log_probabilities.push_back(std::log(own / std::accumulate(joint.begin(), joint.end(), 0.0)));
      }
    }
  }

  KeyScores scores(Likelihood likelihood = Likelihood::key) const {
    return {log_probabilities, prior, likelihood, target, texts};
  }

  Target target;
  EffectivePrior prior{{1e6, 8e6, 28e6, 56e6, 70e6, 56e6, 28e6, 8e6, 1e6}};
  ByteRows texts;
  std::vector<std::uint8_t> labels;
  std::vector<float> log_probabilities;
};

}  // namespace sidelight::test
