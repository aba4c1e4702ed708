#pragma once

#include <span>
#include <vector>

#include "sidelight/leakage/likelihood.hpp"

// The rank of the whole key: how many keys an attacker would try, best first, to reach it.
namespace sidelight {

// As powers of two. The true rank is never outside them, however ties are broken.
struct RankBounds {
  double low = 0;
  double high = 0;
};

// By histogram convolution (Glowacz et al., FSE 2015). `margins` are each byte's totals less that of its true value.
RankBounds key_rank(std::span<const KeyTotals> margins);

struct KeyRankCurve {
  std::vector<std::size_t> traces;
  // Medians over attacks that share no trace.
  std::vector<RankBounds> bounds;
  std::vector<std::size_t> attacks;
};

// Gathers one byte after another. Its last point is the attack with every trace.
class KeyRanker {
 public:
  KeyRanker(std::size_t attack_traces, std::size_t most_traces, std::uint64_t seed);

  void add(const KeyScores& scores, std::uint8_t key);
  KeyRankCurve curve(int threads) const;

 private:
  struct Attack {
    std::size_t first;
    std::size_t last;
    std::vector<KeyTotals> bytes{};
  };

  std::vector<std::uint32_t> order_;
  std::vector<Attack> attacks_;
};

}  // namespace sidelight
