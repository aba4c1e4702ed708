#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "sidelight/core/runtime.hpp"

namespace sidelight {

struct Draws {
  std::size_t count = 1000;
  std::uint64_t seed = 0;
};

// Means over the draws, after 1, 2, … rows.
struct DrawnRanks {
  std::vector<double> success;
  std::vector<double> rank;
  std::vector<double> squared_rank;
};

// Repeats an attack: each draw adds up `steps` different rows of scores[row][256], in random order, and ranks `key`
// after each. A key that ties for first place with n − 1 others succeeds 1/n of the time.
//
// Under one seed every byte sees the same rows. So if `all_succeed`[draw][step] is given, and each byte multiplies it
// by its own success, what remains is the success of the whole key.
DrawnRanks draw_ranks(std::span<const float> scores, std::uint8_t key, std::size_t steps, const Draws& draws,
                      const Runtime& runtime, std::span<float> all_succeed = {});

}  // namespace sidelight
