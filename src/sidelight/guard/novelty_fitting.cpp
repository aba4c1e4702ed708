#include "sidelight/guard/novelty_fitting.hpp"

#include <cmath>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/guard/judge_training.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t segment = Novelty::segment;
using Segment = Eigen::Array<float, 1, segment>;
// A sensor's gain moves with its temperature, and that is nothing new.
constexpr double gain_tolerance = 0.12;
constexpr std::size_t fewest_attacks = 500;
constexpr std::size_t focus_rank = 24;
// Links come from so many directions and traces, and reach so many segments either way.
constexpr Eigen::Index link_rank = 16;
constexpr Eigen::Index link_traces = 750;
constexpr Eigen::Index link_reach = 512;

// Some of a set's traces, each turned to lie as the template does.
struct Aligned {
  Eigen::Array<Eigen::bfloat16, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> rows;
  std::vector<std::ptrdiff_t> shifts;

  Aligned(const TraceSet& traces, std::size_t ripple, const Template& pattern, std::uint64_t seed,
          const Runtime& runtime) {
    const std::size_t samples = traces.samples();
    const TraceSet some =
        spread_sample(traces, std::clamp<std::size_t>(120'000'000 / samples, Novelty::fewest_traces, 1500));
    // In random order, so that no part of them has a drift.
    const std::vector<std::uint32_t> order = Random(seed, Stream::split).permutation(some.size());
    rows.resize(some.size(), samples);
    shifts.resize(some.size());
    std::vector<std::optional<std::ptrdiff_t>> found;
    each_sight(some, ripple, &pattern, found, runtime, [&](std::size_t index, const Sight& sight) {
      const std::size_t turn = (sight.shift + samples) % samples;
      const auto trace = Eigen::RowVectorXf::Map(sight.clean.data(), samples).array().cast<Eigen::bfloat16>();
      rows.row(order[index]) << trace.tail(samples - turn), trace.head(turn);
      shifts[index] = sight.shift;
    });
  }

  Matrix segment_of(const Novelty& novelty, std::size_t index) const {
    return rows.middleCols(novelty.first + index * segment, segment).cast<float>();
  }
};

// The directions in which rows vary by more than their noise would by chance.
struct Spread {
  Matrix directions;
  // Along each, as a multiple of the noise.
  Eigen::ArrayXf variances;
  float noise = 1;
};

Spread spread_of(const Matrix& rows, std::size_t rank, std::optional<float> noise, std::uint64_t seed) {
  const Matrix directions = principal_components(rows, rank, seed, 1);
  const Eigen::ArrayXf variances = product(rows, directions, Transpose::second, 1).array().square().colwise().mean();
  if (!noise) noise = (rows.array().square().sum() / rows.rows() - variances.sum()) / (segment - variances.size());
  // By Marchenko and Pastur.
  const float by_chance = *noise * std::pow(1 + std::sqrt(1.0 * segment / rows.rows()), 2);
  Eigen::Index kept = 0;
  while (kept < variances.size() && variances[kept] > by_chance) ++kept;
  return {directions.topRows(kept), variances.head(kept) / *noise, *noise};
}

// Sets a segment's mean and scale.
Spread fit_benign(Novelty& novelty, std::size_t index, Matrix rows, std::uint64_t seed) {
  const Segment mean = rows.colwise().mean();
  rows.rowwise() -= mean.matrix();
  Segment variance = rows.array().square().colwise().mean();
  // Few traces say little of one sample's variance.
  variance += variance.mean() * 20 / rows.rows() + 1e-30F;
  const Segment scale = variance.rsqrt();
  Segment::Map(&novelty.mean[index * segment]) = mean;
  Segment::Map(&novelty.scale[index * segment]) = scale;
  Random random(seed, Stream::features, index);
  for (auto row : rows.rowwise())
    row = (row.array() + static_cast<float>(random.uniform(-1, 1) * gain_tolerance) * mean) * scale;
  // The noise is judged by what the directions leave.
  return spread_of(rows, std::min<std::size_t>(Novelty::rank, rows.rows() / 3), std::nullopt, seed);
}

// Rows with the benign variance made 1 in every direction.
Matrix whitened(Matrix rows, const Spread& benign) {
  if (rows.rows() > 0 && benign.directions.rows() > 0) {
    const Matrix along =
        product(rows, benign.directions, Transpose::second, 1) * (1 - benign.variances.rsqrt()).matrix().asDiagonal();
    rows -= product(along, benign.directions, Transpose::neither, 1);
  }
  return rows / std::sqrt(std::max(benign.noise, 1e-6F));
}

// The weights are those of a likelihood ratio between the two variances.
void store(Novelty& novelty, std::size_t index, const Spread& spread) {
  for (Eigen::Index i = 0; i < spread.directions.rows(); ++i) {
    const float step = spread.directions.row(i).cwiseAbs().maxCoeff() / INT8_MAX;
    novelty.weights[index * Novelty::rank + i] = step * step * (1 - 1 / spread.variances[i]);
    std::ranges::transform(spread.directions.row(i), &novelty.directions[(index * Novelty::rank + i) * segment],
                           [&](float weight) { return std::lrint(weight / step); });
  }
}

// Segments that read the same pixels vary together. `scores` is [segment and direction][trace].
std::vector<std::uint32_t> links_of(Matrix scores, int threads) {
  const Eigen::Index count = scores.rows() / link_rank;
  scores.colwise() -= scores.rowwise().mean().eval();
  for (auto row : scores.rowwise()) row.normalize();
  const auto rows_at = [&](Eigen::Index at, Eigen::Index segments = 1) -> Matrix {
    return scores.middleRows(at * link_rank, segments * link_rank);
  };
  Eigen::ArrayXf ranks(count);
  Eigen::ArrayXf selves(count);
  for (Eigen::Index at = 0; at < count; ++at) {
    ranks[at] = rows_at(at).squaredNorm();
    selves[at] = product(rows_at(at), rows_at(at), Transpose::second, 1).squaredNorm() + 1e-6F;
  }
  constexpr Eigen::Index at_once = 32;
  std::vector<std::uint32_t> links(count * Novelty::linked);
  parallel_for(threads, divide_up(count, at_once), [&](Eigen::Index part) {
    const Eigen::Index begin = part * at_once;
    const Eigen::Index end = std::min(begin + at_once, count);
    const Eigen::Index first = std::max<Eigen::Index>(begin - link_reach, 0);
    const Eigen::Index others = std::min(end + link_reach, count) - first;
    const Matrix correlations = product(rows_at(begin, end - begin), rows_at(first, others), Transpose::second, 1);
    for (Eigen::Index at = begin; at < end; ++at) {
      std::vector<std::pair<float, std::uint32_t>> strengths;
      for (Eigen::Index other = first; other < first + others; ++other) {
        const float shared =
            correlations.block((at - begin) * link_rank, (other - first) * link_rank, link_rank, link_rank)
                .squaredNorm() -
            ranks[at] * ranks[other] / scores.cols();
        strengths.emplace_back(other == at ? HUGE_VALF : shared / std::sqrt(selves[other]), other);
      }
      std::ranges::sort(strengths, std::greater());
      for (std::size_t i = 0; i < Novelty::linked; ++i)
        links[at * Novelty::linked + i] = strengths[i % strengths.size()].second;
    }
  });
  return links;
}

// Replaces the benign directions by those of the attacks, unless the attacks leave most of the trace as it was.
void focus(Novelty& novelty, std::vector<Spread>& spreads, const Aligned& attacks, std::uint64_t seed, int threads) {
  std::vector<Spread> focused(spreads.size());
  Matrix scores = Matrix::Zero(spreads.size() * link_rank, std::min(attacks.rows.rows(), link_traces));
  parallel_for(threads, spreads.size(), [&](std::size_t index) {
    const Matrix standard =
        (attacks.segment_of(novelty, index).array().rowwise() - Segment::Map(&novelty.mean[index * segment]))
            .rowwise() *
        Segment::Map(&novelty.scale[index * segment]);
    const Matrix rows = whitened(standard, spreads[index]);
    Spread& own = focused[index] = spread_of(rows, focus_rank, 1.05F, seed);
    if (const Eigen::Index used = std::min(own.directions.rows(), link_rank); used > 0) {
      scores.middleRows(index * link_rank, used) =
          product(own.directions.topRows(used), rows.topRows(scores.cols()), Transpose::second, 1);
    }
    own.directions = whitened(own.directions, spreads[index]);
  });
  const auto is_changed = [](const Spread& spread) { return (spread.variances > 3).any(); };
  if (std::ranges::count_if(focused, is_changed) * 5 < std::ssize(focused)) return;
  spreads = std::move(focused);
  novelty.links = links_of(std::move(scores), threads);
}

void calibrate(Novelty& novelty, const Aligned& benign, std::size_t traces) {
  ColumnMoments moments;
  Novelty::Distances distances(2, novelty.segments());
  for (std::size_t row = 0; row < traces; ++row) {
    const Eigen::RowVectorXf trace = benign.rows.row(row).cast<float>();
    for (std::size_t index = 0; index < novelty.segments(); ++index)
      distances.col(index) = novelty.distances_of(index, &trace[novelty.first + index * segment]);
    const Eigen::ArrayXf own = novelty.signs_of(distances);
    moments.add(rows_of(std::span(own.data(), own.size()), own.size()));
  }
  for (std::size_t sign = 0; sign < Novelty::signs * novelty.segments(); ++sign) {
    novelty.centre.push_back(moments.mean(sign));
    // No steadier than χ² itself.
    novelty.spread.push_back(std::max(std::sqrt(moments.variance(sign)),
                                      moments.mean(sign - sign % Novelty::signs) * std::sqrt(2.0 / (9 * segment))) +
                             1e-9);
  }
}

}  // namespace

std::optional<Novelty> fit_novelty(const TraceSet& benign, const TraceSet& attacks, std::size_t ripple,
                                   const Template& pattern, std::uint64_t seed, const Runtime& runtime) {
  if (benign.size() < Novelty::fewest_traces) return std::nullopt;
  Aligned usual(benign, ripple, pattern, seed, runtime);
  Novelty novelty{static_cast<std::size_t>(std::max<std::ptrdiff_t>(-quantile(usual.shifts, 0.02), 0))};
  const std::size_t segments =
      (benign.samples() - novelty.first - std::max<std::ptrdiff_t>(quantile(usual.shifts, 0.98), 0)) / segment;
  if (segments == 0) return std::nullopt;
  novelty.mean = novelty.scale = std::vector<float>(segments * segment);
  novelty.directions.resize(segments * Novelty::rank * segment);
  novelty.weights.resize(segments * Novelty::rank);
  // Two thirds of the traces give the directions, and the others what is usual.
  const std::size_t held_out = usual.shifts.size() / 3;
  std::vector<Spread> spreads(segments);
  parallel_for(runtime.threads, segments, [&](std::size_t index) {
    spreads[index] =
        fit_benign(novelty, index, usual.segment_of(novelty, index).bottomRows(usual.shifts.size() - held_out), seed);
  });
  usual.rows.conservativeResize(held_out, Eigen::NoChange);
  if (attacks.size() >= fewest_attacks)
    focus(novelty, spreads, Aligned(attacks, ripple, pattern, seed, runtime), seed, runtime.threads);
  for (std::size_t index = 0; index < segments; ++index) store(novelty, index, spreads[index]);
  calibrate(novelty, usual, held_out);
  return novelty;
}

}  // namespace sidelight::guard
