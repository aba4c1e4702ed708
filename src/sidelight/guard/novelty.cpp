#include "sidelight/guard/novelty.hpp"

#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/guard/views/kernels.hpp"
#include "sidelight/numeric/matrix.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/numeric/quantile.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t segment = Novelty::segment;
constexpr std::size_t rank = Novelty::rank;
using Segment = Eigen::Array<float, 1, segment>;
// A sensor's gain moves with its temperature, and that is nothing new.
constexpr double gain_tolerance = 0.12;

// For each segment, the cube roots of two squared distances from the mean, which are nearly normal: the whole, and what
// the benign directions do not excuse.
using Distances = Eigen::Array<float, 2, Eigen::Dynamic>;

Eigen::Array2f distances_of(const Novelty& novelty, std::size_t index, const float* samples) {
  const Segment values = (Segment::Map(samples) - Segment::Map(&novelty.mean[index * segment])) *
                         Segment::Map(&novelty.scale[index * segment]);
  const auto excuses = Eigen::Array<float, rank, 1>::Map(&novelty.excuses[index * rank]);
  // Most segments have only a few directions, and those come first.
  const std::size_t used = (excuses > 0).count();
  Eigen::Array<float, rank, 1> along = Eigen::Array<float, rank, 1>::Zero();
  weigh_by_rows({values.data(), segment}, std::span(novelty.directions).subspan(index * rank * segment, used * segment),
                {along.data(), used});
  const float whole = values.square().sum();
  return {std::cbrt(whole), std::cbrt(whole - (along.square() * excuses).sum())};
}

// A trigger of a few pixels shows in one segment or in three, and another kind of image in a long run of them.
Eigen::ArrayXf signs_of(const Distances& distances) {
  Eigen::ArrayXf signs(Novelty::signs * distances.cols());
  for (Eigen::Index at = 0; at < distances.cols(); ++at) {
    const auto run = [&](int row, Eigen::Index length) {
      return distances.row(row).segment(at, std::min(length, distances.cols() - at)).sum();
    };
    signs.segment<Novelty::signs>(Novelty::signs * at) << distances(1, at), run(1, 3), run(0, 16);
  }
  return signs;
}

void fit_segment(Novelty& novelty, std::size_t index, Matrix rows, std::uint64_t seed) {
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
  const Matrix directions = principal_components(rows, rank, seed, 1);
  const Eigen::ArrayXf variances = product(rows, directions, Transpose::second, 1).array().square().colwise().mean();
  const float floor = (rows.array().square().sum() / rows.rows() - variances.sum()) / (segment - variances.size());
  // Noise alone gives sample directions up to so much, by Marchenko and Pastur.
  const float by_chance = floor * std::pow(1 + std::sqrt(1.0 * segment / rows.rows()), 2);
  for (Eigen::Index i = 0; i < directions.rows(); ++i) {
    if (!(variances[i] > by_chance)) break;
    const float step = directions.row(i).cwiseAbs().maxCoeff() / INT8_MAX;
    novelty.excuses[index * rank + i] = step * step * (1 - floor / variances[i]);
    std::ranges::transform(directions.row(i), &novelty.directions[(index * rank + i) * segment],
                           [&](float weight) { return std::lrint(weight / step); });
  }
}

}  // namespace

// A segment that the shift has moved out of the trace is taken to be as usual.
double Novelty::score(const Sight& sight) const {
  Distances distances(2, segments());
  for (std::size_t index = 0; index < segments(); ++index) {
    const std::ptrdiff_t at = first + index * segment + sight.shift;
    const bool inside = at >= 0 && at + segment <= sight.clean.size();
    distances.col(index) =
        inside ? distances_of(*this, index, &sight.clean[at]) : Eigen::Array2f::Constant(centre[signs * index]);
  }
  const auto array = [](const std::vector<float>& values) {
    return Eigen::ArrayXf::Map(values.data(), std::ssize(values));
  };
  const Eigen::ArrayXf excess = (signs_of(distances) - array(centre)) / array(spread);
  return offset + slope * std::log1p(excess.allFinite() ? std::max(excess.maxCoeff(), 0.0F) : 1e9);
}

std::size_t Novelty::most_traces(std::size_t samples) {
  return std::clamp<std::size_t>(120'000'000 / samples, fewest_traces, 1500);
}

std::optional<Novelty> Novelty::fit(const Residual::Source& traces, std::size_t count, std::size_t samples,
                                    std::uint64_t seed, int threads) {
  if (count < fewest_traces) return std::nullopt;
  Eigen::Array<Eigen::bfloat16, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> aligned(count, samples);
  std::vector<std::ptrdiff_t> shifts(count);
  traces([&](std::size_t index, const Sight& sight) {
    const std::size_t turn = (sight.shift + samples) % samples;
    const auto trace = Eigen::RowVectorXf::Map(sight.clean.data(), samples).array().cast<Eigen::bfloat16>();
    aligned.row(index) << trace.tail(samples - turn), trace.head(turn);
    shifts[index] = sight.shift;
  });
  Novelty novelty{static_cast<std::size_t>(std::max<std::ptrdiff_t>(-quantile(shifts, 0.02), 0))};
  const std::size_t segments =
      (samples - novelty.first - std::max<std::ptrdiff_t>(quantile(shifts, 0.98), 0)) / segment;
  if (segments == 0) return std::nullopt;
  novelty.mean = novelty.scale = std::vector<float>(segments * segment);
  novelty.directions.resize(segments * rank * segment);
  novelty.excuses.resize(segments * rank);
  // Two thirds of the traces give the directions and the others what is usual, in random order so that neither has a
  // drift.
  const std::vector<std::uint32_t> order = Random(seed, Stream::split).permutation(count);
  std::vector<Distances> usual(count / 3, Distances(2, segments));
  parallel_for(threads, segments, [&](std::size_t index) {
    const Matrix rows = aligned(order, Eigen::seqN(novelty.first + index * segment, segment)).cast<float>();
    fit_segment(novelty, index, rows.bottomRows(count - usual.size()), seed);
    for (std::size_t row = 0; row < usual.size(); ++row)
      usual[row].col(index) = distances_of(novelty, index, &rows(row, 0));
  });
  ColumnMoments moments;
  for (const Distances& distances : usual) {
    const Eigen::ArrayXf own = signs_of(distances);
    moments.add(rows_of(std::span(own.data(), own.size()), own.size()));
  }
  for (std::size_t sign = 0; sign < signs * segments; ++sign) {
    novelty.centre.push_back(moments.mean(sign));
    // No steadier than χ² itself.
    novelty.spread.push_back(std::max(std::sqrt(moments.variance(sign)),
                                      moments.mean(sign - sign % signs) * std::sqrt(2.0 / (9 * segment))) +
                             1e-9);
  }
  return novelty;
}

}  // namespace sidelight::guard
