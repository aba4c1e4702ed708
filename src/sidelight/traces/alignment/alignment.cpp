#include "sidelight/traces/alignment/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/scratch_file.hpp"
#include "sidelight/traces/alignment/costs.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight {
namespace {

constexpr int piece = Alignment::piece;
// A shift is a rival of the best if its mean squared distance is within this factor.
constexpr float rival_margin = 1.15F;
constexpr std::size_t most_rivals = 32;
// In units of the noise, so twice their log-odds: a jump to any shift, a step to the next, and a sample off the end.
constexpr float jump_cost = 32;
constexpr float step_cost = 8;
constexpr float overhang_cost = 1.5F;

template <typename T>
T stored_as(double value) {
  if constexpr (std::is_integral_v<T>) {
    // The largest 64-bit numbers are not doubles.
    return static_cast<T>(std::llround(std::clamp<double>(
        value, std::numeric_limits<T>::lowest(), std::min(static_cast<double>(std::numeric_limits<T>::max()), 9e18))));
  } else {
    return hwy::ConvertScalarTo<T>(value);
  }
}

template <typename T>
void move_samples(const Alignment& alignment, std::span<const int> shifts, float level, std::span<const T> trace,
                  T* out) {
  for (std::size_t at = 0; at < trace.size(); ++at) {
    const std::size_t from = at + shifts[at / piece];
    out[at] = from < trace.size()
                  ? trace[from]
                  : stored_as<T>((alignment.reference[at] + level) / alignment.scale + alignment.offset);
  }
}

}  // namespace

Aligner::Aligner(const Alignment& alignment)
    : alignment_(alignment),
      samples_(std::ssize(alignment.reference)),
      reach_(static_cast<int>(alignment.reach)),
      band_(2 * reach_ + 1),
      shifts_(divide_up(samples_, piece)),
      shares_(band_) {
  for (int first = 0; first < samples_; first += piece) {
    const auto [low, high] = places_within(first);
    for (int place = low; place < high; ++place) shares_[place] += std::min(piece, samples_ - first);
  }
  for (float& share : shares_) share = 1 / share;
}

std::pair<int, int> Aligner::places_within(int first_sample) const {
  return {std::max(reach_ - first_sample, 0),
          std::min(reach_ + std::max(samples_ - first_sample - piece, 0) + 1, band_)};
}

void Aligner::add_piece(const float* trace, int first_sample, float* costs) const {
  const auto [low, high] = places_within(first_sample);
  add_distances(trace + first_sample + low - reach_,
                std::span(alignment_.reference).subspan(first_sample, std::min(piece, samples_ - first_sample)),
                {costs + low, costs + high});
}

const std::vector<int>& Aligner::shifts_of(const float* trace) {
  level_ = Eigen::ArrayXf::Map(trace, samples_).mean();
  centred_ = Eigen::ArrayXf::Map(trace, samples_) - level_;
  if (alignment_.elastic) {
    find_path(centred_.data());
  } else {
    std::ranges::fill(shifts_, whole_shift(centred_.data()));
  }
  return shifts_;
}

int Aligner::whole_shift(const float* trace) {
  costs_.assign(band_, 0);
  for (int first = 0; first < samples_; first += piece) add_piece(trace, first, costs_.data());
  std::ranges::transform(costs_, shares_, costs_.begin(), std::multiplies());
  const int best = std::ranges::min_element(costs_) - costs_.begin();
  rivals_.clear();
  for (int place = 1; place + 1 < band_; ++place) {
    const float cost = costs_[place];
    if (place != best && cost < rival_margin * costs_[best] && cost < costs_[place - 1] && cost <= costs_[place + 1])
      rivals_.push_back(place);
  }
  std::ranges::stable_sort(rivals_, {}, [&](int place) { return std::abs(place - reach_); });
  rivals_.resize(std::min(rivals_.size(), most_rivals));
  rivals_.push_back(best);
  return (was_ambiguous() && !alignment_.log_prior.empty() ? likeliest_rival(trace, best) : best) - reach_;
}

// Each rival is compared with the best on the samples that both cover, so that none gains by leaving some out.
int Aligner::likeliest_rival(const float* trace, int best) const {
  const auto own = Eigen::RowVectorXf::Map(trace, samples_);
  const auto reference = Eigen::RowVectorXf::Map(alignment_.reference.data(), samples_);
  Matrix residuals = Matrix::Zero(rivals_.size(), samples_);
  Eigen::VectorXf scores(rivals_.size());
  for (std::size_t i = 0; i < rivals_.size(); ++i) {
    const int shift = rivals_[i] - reach_;
    const int covered = samples_ - std::abs(shift);
    residuals.row(i).segment(std::max(-shift, 0), covered) =
        own.segment(std::max(shift, 0), covered) - reference.segment(std::max(-shift, 0), covered);
    const int first = std::max({shift, best - reach_, 0});
    const int count = samples_ + std::min({shift, best - reach_, 0}) - first;
    const auto distance = [&](int by) {
      return (own.segment(first, count) - reference.segment(first - by, count)).squaredNorm();
    };
    scores[i] = alignment_.log_prior[rivals_[i]] + (distance(best - reach_) - distance(shift)) / (2 * alignment_.noise);
  }
  if (alignment_.patterns.size() > 0)
    scores += product(residuals, alignment_.patterns, Transpose::second, 1).rowwise().squaredNorm();
  return rivals_[std::ranges::max_element(scores) - scores.begin()];
}

void Aligner::find_path(const float* trace) {
  // A row for each piece, after one for the start, with a barrier at each end.
  const std::size_t stride = band_ + 2;
  costs_.resize((shifts_.size() + 1) * stride, HUGE_VALF);
  const auto row = [&](std::size_t number) { return std::span(costs_).subspan(number * stride + 1, band_); };
  const float step = step_cost * alignment_.noise;
  const float jump = jump_cost * alignment_.noise;
  std::ranges::fill(row(0), 0.0F);
  std::vector<float> lowest(shifts_.size() + 1);
  for (std::size_t i = 0; i < shifts_.size(); ++i) {
    const std::span own = row(i + 1);
    const auto [low, high] = places_within(i * piece);
    // Less the lowest so far, which keeps the sums small enough for floats.
    std::ranges::fill(own, overhang_cost * piece * alignment_.noise - lowest[i]);
    std::ranges::fill(own.subspan(low, high - low), -lowest[i]);
    add_piece(trace, i * piece, own.data());
    lowest[i + 1] = extend_paths(row(i).data(), step, lowest[i] + jump, own);
  }
  const auto cheapest = [&](std::size_t number) -> int {
    return std::ranges::min_element(row(number)) - row(number).begin();
  };
  int place = cheapest(shifts_.size());
  for (std::size_t i = shifts_.size(); i-- > 0;) {
    shifts_[i] = place - reach_;
    const float* before = row(i).data();
    const int next_to = before[place - 1] < before[place + 1] ? place - 1 : place + 1;
    if (lowest[i] + jump < std::min(before[place], before[next_to] + step)) {
      place = cheapest(i);
    } else if (before[next_to] + step < before[place]) {
      place = next_to;
    }
  }
}

TraceSet align(const Alignment& alignment, const TraceSet& traces, const Runtime& runtime) {
  const TableShape shape{traces.size(), traces.samples(), traces.type()};
  const Standardisation units = alignment.units();
  ScratchFile file(traces.file(), shape.rows * shape.row_bytes());
  std::vector<Aligner> aligners(runtime.threads, Aligner(alignment));
  std::vector<std::byte> moved;
  TraceStream(traces, std::size_t{8} << 20U, runtime).in_order([&](const Window& window) {
    runtime.progress("Aligning", window.positions.front(), traces.size());
    moved.resize(window.rows.count * shape.row_bytes());
    parallel_shares(runtime.threads, window.rows.count, [&](Share share) {
      std::vector<float> trace(shape.width);
      for (std::uint32_t row = share.first; row < share.last; ++row) {
        units.apply(window.rows, {&row, 1}, false, trace.data());
        const std::vector<int>& shifts = aligners[share.index].shifts_of(trace.data());
        window.rows.slice(row, 1).visit([&]<typename T>(std::span<const T> stored) {
          move_samples(alignment, shifts, aligners[share.index].level(), stored,
                       reinterpret_cast<T*>(&moved[row * shape.row_bytes()]));
        });
      }
    });
    file.append(moved);
  });
  return stored_traces(traces.file(), file, shape);
}

}  // namespace sidelight
