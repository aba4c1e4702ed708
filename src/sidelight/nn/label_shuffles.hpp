#pragma once

#include <map>
#include <vector>

#include "sidelight/core/random.hpp"

namespace sidelight::nn {

// The share of the shuffles that give one row's label to another row.
struct LabelMove {
  std::uint16_t from;
  std::uint16_t to;
  float share;
};

// The paper's estimate of CER's denominator. A batch comes in random order, so the same shuffles are as good as fresh
// ones for every batch of its size.
inline std::vector<LabelMove> label_shuffles(std::size_t rows, std::uint64_t seed) {
  constexpr std::size_t shuffles = 100;
  Random random(seed, Stream::label_shuffles);
  std::map<std::pair<std::uint16_t, std::uint16_t>, float> shares;
  for (std::size_t i = 0; i < shuffles; ++i) {
    const std::vector<std::uint32_t> order = random.permutation(rows);
    for (std::size_t row = 0; row < rows; ++row) shares[{order[row], row}] += 1.0F / shuffles;
  }
  std::vector<LabelMove> moves;
  moves.reserve(shares.size());
  for (const auto& [rows_joined, share] : shares) moves.push_back({rows_joined.first, rows_joined.second, share});
  return moves;
}

}  // namespace sidelight::nn
