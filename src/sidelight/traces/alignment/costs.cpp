#include "sidelight/traces/alignment/costs.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/traces/alignment/costs.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {
namespace {

void add_distances_at(const float* trace, std::span<const float> piece, std::span<float> costs) {
  for_each_part(costs.size(), [&](auto part) HWY_ATTR {
    // Two sums, so that one addition need not wait for the last.
    Vector even = part.load(costs.data());
    Vector odd = all(0);
    const auto add = [&](std::size_t t, Vector& sum) SIDELIGHT_INLINE_LAMBDA {
      const Vector difference = hn::Sub(part.load(trace + t), all(piece[t]));
      sum = hn::MulAdd(difference, difference, sum);
    };
    for (std::size_t t = 0; t + 1 < piece.size(); t += 2) {
      add(t, even);
      add(t + 1, odd);
    }
    if (piece.size() % 2 == 1) add(piece.size() - 1, even);
    part.store(hn::Add(even, odd), costs.data());
  });
}

float extend_paths_at(const float* before, float cost_of_step, float cost_by_jump, std::span<float> costs) {
  Vector lowest = all(HUGE_VALF);
  for_each_part(costs.size(), [&](auto part) HWY_ATTR {
    const Vector by_step = hn::Add(hn::Min(part.load(before - 1), part.load(before + 1)), all(cost_of_step));
    const Vector cost = hn::Add(part.load_or(costs.data(), all(HUGE_VALF)),
                                hn::Min(hn::Min(part.load(before), by_step), all(cost_by_jump)));
    lowest = hn::Min(lowest, cost);
    part.store(cost, costs.data());
  });
  return hn::ReduceMin(floats, lowest);
}

}  // namespace
}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight {

HWY_EXPORT(add_distances_at);
HWY_EXPORT(extend_paths_at);

void add_distances(const float* trace, std::span<const float> piece, std::span<float> costs) {
  HWY_DYNAMIC_DISPATCH(add_distances_at)(trace, piece, costs);
}

float extend_paths(const float* before, float cost_of_step, float cost_by_jump, std::span<float> costs) {
  return HWY_DYNAMIC_DISPATCH(extend_paths_at)(before, cost_of_step, cost_by_jump, costs);
}

}  // namespace sidelight
#endif
