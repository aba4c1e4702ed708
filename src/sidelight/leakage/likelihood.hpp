#pragma once

#include <array>
#include <span>
#include <vector>

#include "sidelight/leakage/target.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight {

enum class Likelihood { key, label };

inline constexpr auto likelihood_names =
    make_names<Likelihood>("likelihood", {{"key", Likelihood::key}, {"label", Likelihood::label}});

// The class frequencies under which a model learned. One more trace of each class is imagined, so that a class which
// never occurred is rare and not impossible.
class EffectivePrior {
 public:
  explicit EffectivePrior(std::vector<double> class_counts);
  static EffectivePrior of(std::span<const std::uint8_t> labels, std::size_t classes);

  const std::vector<double>& class_counts() const { return counts_; }
  double share(std::size_t label) const { return (counts_[label] + 1) / (traces_ + counts_.size()); }
  std::vector<double> log_shares() const;
  // The share of a class that never occurred.
  double floor() const { return 1 / (traces_ + counts_.size()); }

  // Gives log-probabilities the same imagined traces. One trace then counts against a class that was seen n times by a
  // factor of at most n + 1, however sure the model is, so a rare label or a wild trace cannot sink the true key.
  void smooth(std::span<float> log_probabilities) const;

 private:
  std::vector<double> counts_;
  double traces_;
};

using KeyTotals = std::array<double, key_candidates>;

// What each trace says for each candidate key byte, as a log-likelihood. It does not know the true key.
class KeyScores {
 public:
  // `log_probabilities` is [trace][class], already smoothed. It and `texts` must outlive this object.
  KeyScores(std::span<const float> log_probabilities, const EffectivePrior& prior, Likelihood likelihood,
            const Target& target, const ByteRows& texts);

  // Where the key changes from trace to trace, a candidate stands for an offset from each trace's own key byte.
  void offset_by(const ByteRows& round_keys) { offsets_ = &round_keys; }

  std::size_t traces() const { return log_probabilities_.size() / classes(); }
  std::size_t classes() const { return log_divisor_.size(); }

  // Equation 22 of Ito et al. sums log q(l | x) / p(l) over the traces, with l = g(k, m); equation 5 sums log q(l | x).
  float score(std::size_t trace, std::size_t label) const {
    return log_probabilities_[trace * classes() + label] - log_divisor_[label];
  }

  void add_trace(std::size_t trace, std::span<float, key_candidates> sums) const;

  // Algorithm 1, with the sign turned: the best guess has the largest total.
  KeyTotals totals() const;

 private:
  std::span<const float> log_probabilities_;
  std::vector<float> log_divisor_;
  Target target_;
  const ByteRows& texts_;
  const ByteRows* offsets_ = nullptr;
};

// 1 is first. Candidates with equal totals share their places, so if all are equal each has rank 128.5.
double rank_of(std::uint8_t key, const KeyTotals& totals);

struct Guess {
  std::uint8_t key = 0;
  // Its posterior probability, if the model is calibrated.
  double probability = 0;
};

Guess best_guess(const KeyTotals& totals);

}  // namespace sidelight
