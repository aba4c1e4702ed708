#include "sidelight/traces/alignment/round.hpp"

#include <algorithm>
#include <atomic>
#include <numbers>
#include <utility>

#include "sidelight/core/parallel.hpp"

namespace sidelight {

AlignmentBatch::AlignmentBatch(Matrix rows)
    : traces(std::move(rows)), mean(Eigen::ArrayXf::Zero(traces.cols())), scatter(mean) {
  for (auto trace : traces.rowwise()) {
    trace.array() -= trace.mean();
    mean += trace.transpose().array();
  }
  mean /= traces.rows();
  for (const auto trace : traces.rowwise()) scatter += (trace.transpose().array() - mean).square();
}

// Calls visit(at, samples) for the parts of a trace that were recorded, where `at` is their place once aligned.
template <typename Visit>
void AlignmentRound::each_stretch(Eigen::Index row, Columns within, Visit visit) const {
  const Eigen::Index begin = within.first;
  const Eigen::Index end = within.end();
  for (Eigen::Index i = begin / stretch_; i * stretch_ < end; ++i) {
    const Eigen::Index shift = shifts_[row][i];
    const Eigen::Index first = std::max({i * stretch_, begin, -shift});
    const Eigen::Index last = std::min({(i + 1) * stretch_, end, batch_->traces.cols() - shift});
    if (last > first) visit(first, Eigen::ArrayXf::Map(&batch_->traces(row, first + shift), last - first));
  }
}

AlignmentRound::AlignmentRound(std::shared_ptr<const AlignmentBatch> batch, const Alignment& alignment,
                               bool keeps_place, int threads)
    : batch_(std::move(batch)),
      stretch_(alignment.elastic ? Alignment::piece : batch_->traces.cols()),
      shifts_(batch_->traces.rows()),
      reference_(Eigen::ArrayXf::Zero(batch_->traces.cols())),
      scatter_(reference_),
      cover_(reference_) {
  const Matrix& traces = batch_->traces;
  std::atomic<std::size_t> ambiguous = 0;
  parallel_shares(threads, shifts_.size(), [&](Share share) {
    Aligner aligner(alignment);
    for (std::size_t row = share.first; row < share.last; ++row) {
      const auto own = aligner.shifts_of(traces.row(row).data()).begin();
      shifts_[row].assign(own, own + divide_up(traces.cols(), stretch_));
      ambiguous += aligner.was_ambiguous() ? 1 : 0;
    }
  });
  ambiguous_share_ = 1.0 * ambiguous / shifts_.size();
  if (!alignment.elastic && !keeps_place) {
    std::vector<int> sorted = first_shifts();
    std::ranges::sort(sorted);
    for (std::vector<int>& own : shifts_) own.front() -= sorted[sorted.size() / 2];
  }
  // Few enough samples that both passes find them in the cache.
  constexpr std::size_t band = 1024;
  parallel_for(threads, divide_up(traces.cols(), band), [&](std::size_t index) {
    const Columns own{index * band, std::min(band, traces.cols() - index * band)};
    for (Eigen::Index row = 0; row < traces.rows(); ++row) {
      each_stretch(row, own, [&](Eigen::Index at, const auto& samples) {
        reference_.segment(at, samples.size()) += samples;
        cover_.segment(at, samples.size()) += 1;
      });
    }
    reference_.segment(own.first, own.count) /= cover_.segment(own.first, own.count).max(1);
    for (Eigen::Index row = 0; row < traces.rows(); ++row) {
      each_stretch(row, own, [&](Eigen::Index at, const auto& samples) {
        scatter_.segment(at, samples.size()) += (samples - reference_.segment(at, samples.size())).square();
      });
    }
  });
}

std::vector<int> AlignmentRound::first_shifts() const {
  std::vector<int> firsts(shifts_.size());
  std::ranges::transform(shifts_, firsts.begin(), [](const std::vector<int>& own) { return own.front(); });
  return firsts;
}

Matrix AlignmentRound::residuals(Eigen::Index most_rows) const {
  Matrix rows = Matrix::Zero(std::min(batch_->traces.rows(), most_rows), reference_.size());
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    each_stretch(row, {0, static_cast<std::size_t>(rows.cols())}, [&](Eigen::Index at, const auto& samples) {
      rows.row(row).segment(at, samples.size()) = samples - reference_.segment(at, samples.size());
    });
  }
  return rows;
}

double AlignmentRound::gain() const {
  const Eigen::Index count = batch_->traces.rows();
  const Eigen::ArrayXf nats =
      ((batch_->scatter / (count - 1) + 1e-4F) / (scatter_ / (cover_ - 1).max(1) + 1e-4F)).log();
  return (cover_ >= 8).select(cover_ * nats, 0).sum() / 2 / count;
}

bool AlignmentRound::follows_hum() const {
  const auto [least, most] = std::ranges::minmax(first_shifts());
  const Eigen::Index first = std::max(-least, 0);
  const Eigen::Index length = reference_.size() - first - std::max(most, 0);
  if (std::cmp_less(length, Alignment::fewest_samples)) return false;
  Fourier fourier(length);
  // Flat on top, since a shift by a whole round shows only in the first and the last.
  const Eigen::ArrayXf taper = (8 * Eigen::ArrayXf::LinSpaced(length, 0, std::numbers::pi).sin().square()).min(1);
  const Matrix after = residuals(100);
  const auto loudness = [&](const Matrix& rows, const Eigen::ArrayXf& about) {
    Eigen::ArrayXf power = Eigen::ArrayXf::Constant(fourier.length() / 2, 1e-6);
    for (Eigen::Index row = 0; row < after.rows(); ++row) {
      const Eigen::ArrayXf tapered = (rows.row(row).transpose().array() - about).segment(first, length) * taper;
      const Spectrum spectrum = fourier.forward({tapered.data(), static_cast<std::size_t>(length)});
      power += Eigen::ArrayXcf::Map(spectrum.data(), power.size()).abs2();
    }
    return power.log().eval();
  };
  const Eigen::ArrayXf change =
      loudness(after, Eigen::ArrayXf::Zero(after.cols())) - loudness(batch_->traces, batch_->mean);
  // A divided clock has many strong harmonics, so a second count gives none more credit than a halving.
  return change.mean() > 0 || change.max(-std::numbers::ln2_v<float>).mean() > 0.1;
}

}  // namespace sidelight
