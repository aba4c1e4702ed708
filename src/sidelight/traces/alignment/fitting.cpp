#include "sidelight/traces/alignment/fitting.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sidelight/traces/alignment/round.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/standard_rows.hpp"

namespace sidelight {
namespace {

constexpr std::size_t longest_reach = 600;
constexpr std::size_t fewest_for_elastic = 128;

constexpr std::size_t traces_for_patterns = 5000;
constexpr std::size_t most_values = 8'000'000;
constexpr std::size_t pattern_count = 16;

using Round = AlignmentRound;
using Batch = std::shared_ptr<const AlignmentBatch>;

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
              .scale = variance > 0 ? 1 / std::sqrt(variance) : 1,
              .reference = std::vector<float>(samples)};
    // The mean of misaligned traces is blurred, so the first reference is the trace most like it.
    const Batch some = next_batch(traces_for_mean_);
    const Eigen::VectorXf distances =
        (some->traces.rowwise() - some->mean.matrix().transpose()).rowwise().squaredNorm();
    std::ranges::copy(some->traces.row(std::ranges::min_element(distances) - distances.begin()),
                      start_.reference.begin());
    start_.noise = distances.mean() / samples;
  }

  std::optional<FittedAlignment> fit() {
    if (start_.noise == 0) return std::nullopt;
    Alignment whole = start_;
    const Round last = find_shifts(whole);
    Alignment elastic = elastic_from(whole);
    for (int round = 0; round < 5 && traces_.samples() >= fewest_for_elastic; ++round) {
      const Round own = improve(elastic, traces_for_mean_);
      if (round > 0 && own.variance_left() > 0.7 * std::min(last.variance_left(), 1.0)) break;
      if (round == 4) return fitted(elastic, own);
    }
    if (!helps(last)) return std::nullopt;
    refine(whole, last);
    return fitted(whole, last);
  }

  FittedAlignment fit(const AlignmentRequest& request) {
    const std::size_t samples = traces_.samples();
    Alignment alignment = start_;
    if (start_.noise == 0 || samples < Alignment::fewest_samples) return unmoved();
    if (request.window) {
      const Matrix first = batch_of(traces_.slice(0, 1))->traces;
      alignment.reference.assign(first.data(), first.data() + first.size());
      alignment.window = request.window;
      alignment.reach = std::min(request.reach.value_or(samples / 3), samples - 1);
      keeps_place_ = true;
      improve(alignment, traces_for_mean_);
      return fitted(alignment, improve(alignment, traces_for_mean_));
    }
    start_.reach = alignment.reach =
        std::min(request.reach.value_or(request.elastic ? start_.reach : samples / 3), samples / 2);
    Round last = find_shifts(alignment);
    if (request.elastic) {
      alignment = elastic_from(alignment);
      for (int round = 0; round < 5; ++round) last = improve(alignment, traces_for_mean_);
      return fitted(alignment, last);
    }
    const bool whole_helps = helps(last) && !last.follows_hum();
    if (auto narrowed = best_window(whole_helps ? &last : nullptr)) return *narrowed;
    if (!whole_helps) return unmoved();
    refine(alignment, last);
    return fitted(alignment, last);
  }

 private:
  static FittedAlignment fitted(const Alignment& alignment, const Round& round) {
    const auto [least, most] = std::ranges::minmax(round.first_shifts());
    return {alignment, {round.variance_left(), least, most}};
  }

  FittedAlignment unmoved() const { return {{.reference = std::vector<float>(traces_.samples())}}; }

  Round find_shifts(Alignment& whole) {
    improve(whole, traces_for_mean_);
    // Until the shifts are known, small ones are preferred: by 5 nats for each 28th of the trace.
    for (std::size_t place = 0; place <= 2 * whole.reach; ++place)
      whole.log_prior.push_back(-140 * std::abs(1.0 * place - whole.reach) / traces_.samples());
    improve(whole, traces_for_mean_);
    return improve(whole, traces_for_mean_);
  }

  // Noise too looks a little more alike once it is aligned, and more so in short traces.
  bool helps(const Round& round) const {
    const auto [least, most] = std::ranges::minmax(round.first_shifts());
    return least != most && round.variance_left() < 0.95 - 12.0 / traces_.samples();
  }

  Alignment elastic_from(const Alignment& whole) const {
    Alignment elastic = start_;
    elastic.elastic = true;
    elastic.noise = whole.noise / 2;
    return elastic;
  }

  void refine(Alignment& whole, const Round& last) {
    for (int round = 0; round < 8 && last.ambiguous_share() > 0.2; ++round)
      learn_patterns(whole, improve(whole, traces_for_patterns));
    if (whole.patterns.size() == 0) improve(whole, 5 * traces_for_mean_);
  }

  // Parts that are loud and random mislead a comparison of whole traces. So each eighth is tried alone as the
  // reference, and the best is kept if it clearly beats the whole.
  std::optional<FittedAlignment> best_window(const Round* whole) {
    const std::size_t length = traces_.samples() / 8;
    if (length < 2 * Alignment::fewest_samples || traces_.size() < 16 ||
        (whole != nullptr && whole->variance_left() < 0.25))
      return std::nullopt;
    keeps_place_ = true;
    const Batch batch = next_batch(32);
    Alignment best;
    double most = -HUGE_VAL;
    for (std::size_t first = 0; first + length <= traces_.samples(); first += length / 2) {
      Alignment own = start_;
      own.window = {first, length};
      if (const double gain = improve(own, batch).gain(); gain > most)
        std::tie(most, best) = std::pair(gain, std::move(own));
    }
    improve(best, traces_for_mean_);
    const Round last = improve(best, traces_for_mean_);
    keeps_place_ = false;
    // The best of a thousand shifts gains some nats from noise alone.
    const bool clear = last.gain() > (whole != nullptr ? std::max(whole->gain(), 0.0) : 0) + 0.05 * length + 15;
    return clear && !last.follows_hum() ? std::optional(fitted(best, last)) : std::nullopt;
  }

  Batch batch_of(const TraceSet& some) const {
    return std::make_shared<AlignmentBatch>(standard_rows(some, start_.units(), runtime_));
  }

  // Each round takes other traces if it can, since a trace fits best wherever it lay when the reference was made.
  Batch next_batch(std::size_t wanted) {
    const std::size_t count =
        std::min({wanted, traces_.size(), std::max<std::size_t>(most_values / traces_.samples(), 16)});
    std::vector<std::uint32_t> indexes(count);
    for (std::size_t i = 0; i < count; ++i)
      indexes[i] = i * traces_.size() / count + rounds_ % (traces_.size() / count);
    runtime_.progress("Checking the alignment", std::min<std::size_t>(rounds_++, 19), 20);
    return batch_of(traces_.select(indexes));
  }

  // Aligns a batch, and makes its mean the reference.
  Round improve(Alignment& alignment, std::size_t traces) { return improve(alignment, next_batch(traces)); }
  Round improve(Alignment& alignment, const Batch& batch) const {
    Round round(batch, alignment, keeps_place_, runtime_.threads);
    alignment.reference.assign(round.reference().begin(), round.reference().end());
    alignment.noise = round.noise();
    return round;
  }

  // Probabilistic PCA: a component of variance v above noise n adds (1/n − 1/v) / 2 times its square.
  void learn_patterns(Alignment& alignment, const Round& round) const {
    const Matrix residuals = round.residuals(traces_for_patterns);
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
    for (const int shift : round.first_shifts()) {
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
  // Whether the reference stays where it is, as it must if a window is placed on it.
  bool keeps_place_ = false;
};

}  // namespace

std::optional<FittedAlignment> fit_alignment(const TraceSet& traces, const Standardisation& standardisation,
                                             const Runtime& runtime) {
  if (traces.samples() < Alignment::fewest_samples) return std::nullopt;
  return Fitter(traces, standardisation, runtime).fit();
}

FittedAlignment fit_alignment(const TraceSet& traces, const AlignmentRequest& request, const Runtime& runtime) {
  TraceStream some(spread_sample(traces, 100), runtime.memory, runtime);
  return Fitter(traces, Standardisation::fit(some, runtime), runtime).fit(request);
}

}  // namespace sidelight
