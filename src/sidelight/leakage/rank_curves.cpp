#include "sidelight/leakage/rank_curves.hpp"

#include <algorithm>
#include <numeric>

#include "sidelight/core/buffer.hpp"
#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"

namespace sidelight {
namespace {

constexpr std::size_t most_steps = 1000;
// 64 MB of scores. More blocks than this would narrow no interval enough to see.
constexpr std::size_t most_blocks = 65'536;

// Where a point of a curve came from.
struct Sampling {
  std::size_t drawn;
  std::size_t available;
  std::size_t draws;
};

// For the mean of a quantity in [0, 1] whose variance is `dispersion` times a coin's. Wilson's interval covers the
// finite number of draws, and of traces while sums are too short to be normal; the widening covers the overlap between
// draws.
Estimate interval_of(double mean, double dispersion, const Sampling& from) {
  const double trials = 1 / (dispersion * (1.0 / from.draws + 1.0 / (from.available * from.drawn)));
  return widen_for_overlap(wilson_interval(mean, trials), static_cast<double>(from.drawn) / from.available);
}

Estimate rank_interval(double rank, double squared_rank, const Sampling& from) {
  constexpr double rivals = key_candidates - 1;
  const double share_ahead = std::clamp((rank - 1) / rivals, 0.0, 1.0);
  const double coin = share_ahead * (1 - share_ahead) * rivals * rivals;
  // A rank moves in whole steps, so it varies at least as independent rivals would make it.
  const double dispersion = std::clamp(coin > 0 ? (squared_rank - rank * rank) / coin : 0, 1 / rivals, 1.0);
  const Estimate share = interval_of(share_ahead, dispersion, from);
  return {rank, std::min(1 + rivals * share.low, rank), std::max(1 + rivals * share.high, rank)};
}

// A key that wins more often than not beats every rival on average, so from there on more traces can only help.
void carry_bounds_forward(RankCurve& curve) {
  for (std::size_t i = 1; i < curve.traces.size(); ++i) {
    if (curve.success_rate[i - 1].low <= 0.5) continue;
    Estimate& success = curve.success_rate[i];
    success.low = std::clamp(curve.success_rate[i - 1].low, success.low, success.value);
    if (curve.guessing_entropy.empty()) continue;
    Estimate& rank = curve.guessing_entropy[i];
    rank.high = std::clamp(curve.guessing_entropy[i - 1].high, rank.value, rank.high);
  }
}

}  // namespace

TracesTo90 RankCurve::traces_to_90() const {
  const auto crossing = [&](double Estimate::* bound) -> std::optional<std::size_t> {
    std::size_t point = traces.size();
    while (point > 0 && success_rate[point - 1].*bound >= 0.9) --point;
    return point < traces.size() ? std::optional(traces[point]) : std::nullopt;
  };
  return {crossing(&Estimate::value), crossing(&Estimate::high), crossing(&Estimate::low)};
}

CurveMaker::CurveMaker(std::size_t attack_traces, std::size_t most_traces, const Draws& draws, const Runtime& runtime)
    : draws_(draws), runtime_(runtime), order_(attack_traces) {
  std::iota(order_.begin(), order_.end(), 0);
  Random(draws.seed, Stream::draws, draws.count).shuffle(std::span(order_), order_.size());
  for (std::size_t block = 1;; block *= 10) {
    Stretch stretch{block,
                    std::min(attack_traces / block, most_blocks),
                    std::min(std::min(most_traces, attack_traces) / block, most_steps),
                    {}};
    if (stretch.steps <= stretch.first_step()) break;
    stretches_.push_back(std::move(stretch));
  }
}

RankCurve CurveMaker::curve(const KeyScores& scores, std::uint8_t key, bool part_of_whole) {
  RankCurve curve;
  for (Stretch& stretch : stretches_) {
    const Buffer<float> sums(stretch.blocks * key_candidates);
    parallel_shares(runtime_.threads, stretch.blocks, [&](Share blocks) {
      for (std::size_t i = blocks.first * stretch.block; i < blocks.last * stretch.block; ++i) {
        scores.add_trace(order_[i], sums.span().subspan(i / stretch.block * key_candidates).first<key_candidates>());
      }
    });
    if (part_of_whole) stretch.all_succeed.resize(draws_.count * stretch.steps, 1);
    const DrawnRanks drawn = draw_ranks(sums.span(), key, stretch.steps, draws_, runtime_,
                                        part_of_whole ? stretch.all_succeed : std::span<float>());
    for (std::size_t step = stretch.first_step(); step < stretch.steps; ++step) {
      curve.traces.push_back((step + 1) * stretch.block);
      const Sampling from{step + 1, stretch.blocks, draws_.count};
      curve.success_rate.push_back(interval_of(drawn.success[step], 1, from));
      curve.guessing_entropy.push_back(rank_interval(drawn.rank[step], drawn.squared_rank[step], from));
    }
  }
  carry_bounds_forward(curve);
  return curve;
}

RankCurve CurveMaker::whole() const {
  RankCurve curve;
  for (const Stretch& stretch : stretches_) {
    std::vector<double> successes(stretch.steps);
    for (std::size_t i = 0; i < stretch.all_succeed.size(); ++i) successes[i % stretch.steps] += stretch.all_succeed[i];
    for (std::size_t step = stretch.first_step(); step < stretch.steps; ++step) {
      curve.traces.push_back((step + 1) * stretch.block);
      curve.success_rate.push_back(
          interval_of(successes[step] / draws_.count, 1, {step + 1, stretch.blocks, draws_.count}));
    }
  }
  carry_bounds_forward(curve);
  return curve;
}

}  // namespace sidelight
