#include "sidelight/leakage/rank_draws.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/leakage/target.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/leakage/rank_draws.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// After each row: how many candidates lead the key, and how many are level with it, itself included.
void count_rivals(const float* scores, std::span<const std::uint32_t> rows, std::size_t key, std::int32_t* ahead,
                  std::int32_t* level) {
  constexpr hn::ScalableTag<float> floats;
  constexpr hn::RebindToSigned<decltype(floats)> counts;
  constexpr std::size_t lanes = hn::MaxLanes(floats);
  constexpr std::size_t rows_ahead = 4;
  std::array<hn::Vec<decltype(floats)>, key_candidates / lanes> totals;
  totals.fill(hn::Zero(floats));
  // The same additions in the same order as the key's own lane, so ties are exact.
  float key_total = 0;
  for (std::size_t step = 0; step < rows.size(); ++step) {
    const float* row = scores + rows[step] * key_candidates;
    const float* later = scores + rows[std::min(step + rows_ahead, rows.size() - 1)] * key_candidates;
    key_total += row[key];
    const auto bar = hn::Set(floats, key_total);
    // Both counts share each lane, in its two halves, so that one reduction gives them.
    auto greater = hn::Zero(counts);
    auto equal = hn::Zero(counts);
    HWY_UNROLL(16)
    for (std::size_t i = 0; i < totals.size(); ++i) {
      if (i * lanes % 16 == 0) hwy::Prefetch(later + i * lanes);
      totals[i] = hn::Add(totals[i], hn::LoadU(floats, row + i * lanes));
      greater =
          hn::MaskedAddOr(greater, hn::RebindMask(counts, hn::Gt(totals[i], bar)), greater, hn::Set(counts, 1 << 16));
      equal = hn::MaskedAddOr(equal, hn::RebindMask(counts, hn::Eq(totals[i], bar)), equal, hn::Set(counts, 1));
    }
    const std::int32_t both = hn::ReduceSum(counts, hn::Add(greater, equal));
    ahead[step] = both >> 16;
    level[step] = both & 0xFFFF;
  }
}

// A plain loop, which the compiler vectorises for each instruction set.
void tally(const std::int32_t* ahead, const std::int32_t* level, DrawnRanks& sums, float* all_succeed) {
  double* HWY_RESTRICT successes = sums.success.data();
  double* HWY_RESTRICT ranks = sums.rank.data();
  double* HWY_RESTRICT squares = sums.squared_rank.data();
  for (std::size_t step = 0, steps = sums.rank.size(); step < steps; ++step) {
    const float success = static_cast<float>(ahead[step] == 0) / static_cast<float>(level[step]);
    const double rank = ahead[step] + (level[step] + 1) / 2.0;
    successes[step] += success;
    ranks[step] += rank;
    squares[step] += rank * rank;
    if (all_succeed) all_succeed[step] *= success;
  }
}

}  // namespace
}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight {

HWY_EXPORT(count_rivals);
HWY_EXPORT(tally);

DrawnRanks draw_ranks(std::span<const float> scores, std::uint8_t key, std::size_t steps, const Draws& draws,
                      const Runtime& runtime, std::span<float> all_succeed) {
  const std::vector<double> zeros(steps);
  DrawnRanks means{zeros, zeros, zeros};
  std::vector<DrawnRanks> sums(runtime.threads, means);
  parallel_shares(runtime.threads, draws.count, [&](Share share) {
    std::vector<std::uint32_t> order(scores.size() / key_candidates);
    std::iota(order.begin(), order.end(), 0);
    const std::span chosen = std::span(order).first(steps);
    std::vector<std::int32_t> ahead(steps);
    std::vector<std::int32_t> level(steps);
    for (std::size_t draw = share.first; draw < share.last; ++draw) {
      runtime.throw_if_cancelled();
      Random(draws.seed, Stream::draws, draw).shuffle(std::span(order), steps);
      HWY_DYNAMIC_DISPATCH(count_rivals)(scores.data(), chosen, key, ahead.data(), level.data());
      HWY_DYNAMIC_DISPATCH(tally)(ahead.data(), level.data(), sums[share.index],
                                  all_succeed.empty() ? nullptr : &all_succeed[draw * steps]);
      // Undoes the shuffle, so that a draw does not depend on the one before it.
      for (const std::uint32_t row : chosen) {
        if (row >= steps) order[row] = row;
      }
      std::iota(chosen.begin(), chosen.end(), 0);
    }
  });
  for (const auto curve : {&DrawnRanks::success, &DrawnRanks::rank, &DrawnRanks::squared_rank}) {
    for (const DrawnRanks& own : sums) {
      std::ranges::transform(means.*curve, own.*curve, (means.*curve).begin(), std::plus{});
    }
    for (double& sum : means.*curve) sum /= draws.count;
  }
  return means;
}

}  // namespace sidelight
#endif
