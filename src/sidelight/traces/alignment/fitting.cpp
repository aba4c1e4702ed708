#include "sidelight/traces/alignment/fitting.hpp"

#include <algorithm>
#include <cmath>

#include "sidelight/core/parallel.hpp"
#include "sidelight/traces/standard_rows.hpp"

namespace sidelight {
namespace {

constexpr std::size_t longest_reach = 600;
constexpr std::size_t fewest_samples = 32;
constexpr std::size_t fewest_for_elastic = 128;

constexpr std::size_t traces_for_patterns = 5000;
constexpr std::size_t most_values = 8'000'000;
constexpr std::size_t pattern_count = 16;

// What one round of aligning left.
struct Round {
  // From the new reference; zero where nothing was recorded.
  Matrix residuals;
  std::vector<int> first_shifts;
  double ambiguous_share;
  // Of the same traces as they were.
  double variance_left = 1;
};

class Fitter {
 public:
  Fitter(const TraceSet& traces, const Standardisation& standardisation, const Runtime& runtime)
      : traces_(traces),
        runtime_(runtime),
        traces_for_mean_(std::clamp<std::size_t>(1'000'000 / traces.samples(), 50, 200)) {
    const std::size_t samples = traces.samples();
    double variance = 0;
    for (const double scale : standardisation.scale()) variance += scale > 0 ? 1 / (scale * scale) / samples : 0;
    start_ = {.reach = std::min(samples / 4, longest_reach),
              .offset = Eigen::VectorXd::Map(standardisation.mean().data(), samples).mean(),
              .scale = 1 / std::sqrt(variance),
              .reference = std::vector<float>(samples)};
    // The mean of misaligned traces is blurred, so the first reference is the trace most like it.
    const Matrix some = next_batch(traces_for_mean_);
    const Eigen::VectorXf distances = (some.rowwise() - some.colwise().mean().eval()).rowwise().squaredNorm();
    std::ranges::copy(some.row(std::ranges::min_element(distances) - distances.begin()), start_.reference.begin());
    start_.noise = distances.mean() / samples;
  }

  std::optional<FittedAlignment> fit() {
    const double samples = traces_.samples();
    if (start_.noise == 0) return std::nullopt;
    Alignment whole = start_;
    improve(whole, traces_for_mean_);
    // Until the shifts are known, small ones are preferred: by 5 nats for each 28th of the trace.
    for (std::size_t place = 0; place <= 2 * whole.reach; ++place)
      whole.log_prior.push_back(-140 * std::abs(1.0 * place - whole.reach) / samples);
    improve(whole, traces_for_mean_);
    const Round last = improve(whole, traces_for_mean_);
    const auto [least, most] = std::ranges::minmax(last.first_shifts);
    // Noise too looks a little more alike once it is aligned, and more so in short traces.
    const bool whole_helps = least != most && last.variance_left < 0.95 - 12 / samples;

    Alignment elastic = start_;
    elastic.elastic = true;
    elastic.noise = whole.noise / 2;
    for (int round = 0; round < 5 && samples >= fewest_for_elastic; ++round) {
      const double left = improve(elastic, traces_for_mean_).variance_left;
      if (round > 0 && left > 0.7 * std::min(last.variance_left, 1.0)) break;
      if (round == 4) return FittedAlignment{elastic, left};
    }
    if (!whole_helps) return std::nullopt;
    for (int round = 0; round < 8 && last.ambiguous_share > 0.2; ++round)
      learn_patterns(whole, improve(whole, traces_for_patterns));
    if (whole.patterns.size() == 0) improve(whole, 5 * traces_for_mean_);
    return FittedAlignment{whole, last.variance_left};
  }

 private:
  // Each round takes other traces if it can, since a trace fits best wherever it lay when the reference was made.
  Matrix next_batch(std::size_t wanted) {
    const std::size_t count =
        std::min({wanted, traces_.size(), std::max<std::size_t>(most_values / traces_.samples(), 16)});
    std::vector<std::uint32_t> indexes(count);
    for (std::size_t i = 0; i < count; ++i)
      indexes[i] = i * traces_.size() / count + rounds_ % (traces_.size() / count);
    runtime_.progress("Checking the alignment", rounds_++, 20);
    const Matrix batch = standard_rows(traces_.select(indexes), start_.units(), runtime_);
    return batch.colwise() - batch.rowwise().mean().eval();
  }

  // Aligns a batch, and makes its mean the reference.
  Round improve(Alignment& alignment, std::size_t traces) {
    const Matrix batch = next_batch(traces);
    std::vector<std::vector<int>> shifts(batch.rows());
    std::atomic<std::size_t> ambiguous = 0;
    parallel_shares(runtime_.threads, shifts.size(), [&](Share share) {
      Aligner aligner(alignment);
      for (std::size_t row = share.first; row < share.last; ++row) {
        shifts[row] = aligner.shifts_of(batch.row(row).data());
        ambiguous += aligner.was_ambiguous() ? 1 : 0;
      }
    });
    Round round{Matrix::Zero(batch.rows(), batch.cols()), {}, 1.0 * ambiguous / shifts.size()};
    for (const std::vector<int>& own : shifts) round.first_shifts.push_back(own.front());
    // The reference stays in the middle of the traces, where most of them cover it.
    std::vector<int> sorted = round.first_shifts;
    std::ranges::sort(sorted);
    const int middle = alignment.elastic ? 0 : sorted[sorted.size() / 2];
    for (int& shift : round.first_shifts) shift -= middle;

    Matrix covered = round.residuals;
    for (Eigen::Index row = 0; row < batch.rows(); ++row) {
      for (Eigen::Index at = 0; at < batch.cols(); ++at) {
        const Eigen::Index from = at + shifts[row][at / Alignment::piece] - middle;
        if (from < 0 || from >= batch.cols()) continue;
        round.residuals(row, at) = batch(row, from);
        covered(row, at) = 1;
      }
    }
    const Eigen::RowVectorXf mean = round.residuals.colwise().sum().cwiseQuotient(covered.colwise().sum().cwiseMax(1));
    round.residuals = (round.residuals.rowwise() - mean).cwiseProduct(covered);
    alignment.reference.assign(mean.begin(), mean.end());
    alignment.noise = std::max(round.residuals.squaredNorm() / covered.sum(), 1e-9F);
    round.variance_left =
        alignment.noise / ((batch.rowwise() - batch.colwise().mean().eval()).squaredNorm() / batch.size());
    return round;
  }

  // Probabilistic PCA: a component of variance v above noise n adds (1/n − 1/v) / 2 times its square.
  void learn_patterns(Alignment& alignment, const Round& round) const {
    const Matrix& residuals = round.residuals;
    alignment.patterns = principal_components(residuals, 2 * pattern_count, rounds_, runtime_.threads);
    alignment.patterns.conservativeResize(std::min<Eigen::Index>(pattern_count, alignment.patterns.rows()),
                                          Eigen::NoChange);
    const Eigen::ArrayXf variances =
        product(residuals, alignment.patterns, Transpose::second, runtime_.threads).colwise().squaredNorm() /
        residuals.rows();
    // Noise alone gives components up to this size (Marchenko and Pastur).
    const float edge = alignment.noise * std::pow(1 + std::sqrt(1.0F * residuals.cols() / residuals.rows()), 2.0F);
    const Eigen::VectorXf scales =
        (variances > edge).select(((1 / alignment.noise - variances.max(edge).inverse()) / 2).sqrt(), 0);
    alignment.patterns = scales.asDiagonal() * alignment.patterns;

    const int reach = alignment.reach;
    std::vector<float> counts(2 * reach + 1, 1);
    for (const int shift : round.first_shifts) {
      for (int place = std::max(shift + reach - 2, 0); place <= std::min(shift + reach + 2, 2 * reach); ++place)
        ++counts[place];
    }
    std::ranges::transform(counts, alignment.log_prior.begin(), [](float count) { return std::log(count); });
  }

  const TraceSet& traces_;
  const Runtime& runtime_;
  std::size_t traces_for_mean_;

  Alignment start_;
  std::size_t rounds_ = 0;
};

}  // namespace

std::optional<FittedAlignment> fit_alignment(const TraceSet& traces, const Standardisation& standardisation,
                                             const Runtime& runtime) {
  if (traces.samples() < fewest_samples) return std::nullopt;
  return Fitter(traces, standardisation, runtime).fit();
}

}  // namespace sidelight
