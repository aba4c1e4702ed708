#include "sidelight/leakage/key_rank.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <map>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"

namespace sidelight {
namespace {

constexpr Eigen::Index bins = 2048;
constexpr std::size_t most_attacks = 9;

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

}  // namespace

// A key's distance is how far its total lies below the best key's. Only distances up to the true key's matter, so the
// bins span just that, and the bounds are tightest where the rank is low.
RankBounds key_rank(std::span<const KeyTotals> margins) {
  double distance = 0;
  double level = 1;
  for (const KeyTotals& own : margins) {
    distance += std::ranges::max(own);
    level *= std::ranges::count(own, 0.0);
  }
  if (distance == 0) return {0, std::log2(level)};
  // Over keys of the bytes so far, by their sum of whole bins.
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(bins + 1);
  counts[0] = 1;
  for (const KeyTotals& own : margins) {
    const double best = std::ranges::max(own);
    std::map<Eigen::Index, double> histogram;
    for (const double margin : own) {
      if (const double bin = (best - margin) / distance * (bins - 0.5); bin <= bins)
        ++histogram[static_cast<Eigen::Index>(bin)];
    }
    Eigen::ArrayXd next = Eigen::ArrayXd::Zero(bins + 1);
    for (const auto& [bin, count] : histogram) next.tail(bins + 1 - bin) += count * counts.head(bins + 1 - bin);
    counts = next;
  }
  // The true key lies half a bin short of the end, and each byte was rounded down by less than a bin.
  return {std::log2(1 + counts.head(bins - std::ssize(margins)).sum()), std::log2(counts.head(bins).sum())};
}

KeyRanker::KeyRanker(std::size_t attack_traces, std::size_t most_traces, std::uint64_t seed)
    : order_(Random(seed, Stream::key_rank).permutation(attack_traces)) {
  const auto add_count = [&](std::size_t count) {
    for (std::size_t i = 0; i < std::min(most_attacks, attack_traces / count); ++i)
      attacks_.push_back({i * count, (i + 1) * count});
  };
  for (std::size_t tenfold = 1; tenfold < attack_traces; tenfold *= 10) {
    for (const std::size_t digit : {1, 2, 3, 5, 7}) {
      if (digit * tenfold < attack_traces && digit * tenfold <= most_traces) add_count(digit * tenfold);
    }
  }
  add_count(attack_traces);
}

void KeyRanker::add(const KeyScores& scores, std::uint8_t key) {
  std::map<std::size_t, KeyTotals> sums_before;
  for (const Attack& attack : attacks_) sums_before.insert({{attack.first, {}}, {attack.last, {}}});
  KeyTotals running{};
  for (std::size_t done = 0; auto& [end, sums] : sums_before) {
    for (; done < end; ++done) {
      std::array<float, key_candidates> own{};
      scores.add_trace(order_[done], own);
      // Relative to the true key trace by trace, so that its ties stay exact.
      for (std::size_t i = 0; i < key_candidates; ++i) running[i] += own[i] - own[key];
    }
    sums = running;
  }
  for (Attack& attack : attacks_) {
    std::ranges::transform(sums_before[attack.last], sums_before[attack.first], attack.bytes.emplace_back().begin(),
                           std::minus());
  }
}

KeyRankCurve KeyRanker::curve(int threads) const {
  std::vector<RankBounds> found(attacks_.size());
  parallel_for(threads, found.size(), [&](std::size_t i) { found[i] = key_rank(attacks_[i].bytes); });
  KeyRankCurve curve;
  for (std::size_t i = 0; i < found.size();) {
    curve.traces.push_back(attacks_[i].last);
    std::vector<double> lows;
    std::vector<double> highs;
    for (; i < found.size() && (lows.empty() || attacks_[i].first > 0); ++i) {
      lows.push_back(found[i].low);
      highs.push_back(found[i].high);
    }
    curve.bounds.push_back({median(lows), median(highs)});
    curve.attacks.push_back(lows.size());
  }
  return curve;
}

}  // namespace sidelight
