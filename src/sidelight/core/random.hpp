#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace sidelight {

// Each use of randomness has its own stream, so that adding one never changes another.
enum class Stream : std::uint8_t {
  weights,
  dropout,
  shuffle,
  draws,
  simulated_device,
  simulated_key,
  simulated_trace,
  drawn_digits,
  victim,
  architecture,
  triggers,
  substitute,
  query_order,
  query,
  board,
  split,
  features,
  label_shuffles,
  smote,
  shifts,
  search,
  key_rank,
  wrong_keys,
  timeline,
  traffic,
  weakening,
  evasion
};

// SplitMix64 (Steele, Lea and Flood, 2014). Seeding costs nothing, so every trace or draw can have a generator of its
// own, and results do not depend on how work is divided among threads.
class Random {
 public:
  using result_type = std::uint64_t;

  Random(std::uint64_t seed, Stream stream, std::uint64_t index = 0)
      : state_(mix(mix(mix(seed + increment) + static_cast<std::uint64_t>(stream)) + index)) {}

  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  result_type operator()() { return mix(state_ += increment); }

  // Uniform on [0, bound). The bias is below bound / 2^64.
  std::size_t below(std::size_t bound) { return (static_cast<__uint128_t>((*this)()) * bound) >> 64U; }

  // Uniform on [0, 1).
  double uniform() { return static_cast<double>((*this)() >> 11U) * 0x1p-53; }

  double uniform(double low, double high) { return low + (high - low) * uniform(); }

  // The numbers below `count`, in random order.
  std::vector<std::uint32_t> permutation(std::size_t count) {
    std::vector<std::uint32_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    shuffle(std::span(order), count);
    return order;
  }

  // Moves a uniform choice of `count` items, in random order, to the front. Unlike std::shuffle it can stop early,
  // and it is the same in every standard library.
  template <typename T>
  void shuffle(std::span<T> items, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) std::swap(items[i], items[i + below(items.size() - i)]);
  }

 private:
  static constexpr std::uint64_t increment = 0x9E3779B97F4A7C15U;

  static constexpr std::uint64_t mix(std::uint64_t x) {
    x = (x ^ (x >> 30U)) * 0xBF58476D1CE4E5B9U;
    x = (x ^ (x >> 27U)) * 0x94D049BB133111EBU;
    return x ^ (x >> 31U);
  }

  std::uint64_t state_;
};

}  // namespace sidelight
