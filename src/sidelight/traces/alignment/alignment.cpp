#include "sidelight/traces/alignment/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/pool.hpp"
#include "sidelight/numeric/conversion.hpp"
#include "sidelight/traces/alignment/costs.hpp"
#include "sidelight/traces/derived_tables.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight {
namespace {

constexpr int piece = Alignment::piece;
// A shift is a rival of the best if its mean squared distance is within this factor.
constexpr float rival_margin = 1.15F;
constexpr std::size_t most_rivals = 32;
constexpr int longest_float_sum = 256;
// In units of the noise, so twice their log-odds: a jump to any shift, a step to the next, and a sample off the end.
constexpr float jump_cost = 32;
constexpr float step_cost = 8;
constexpr float overhang_cost = 1.5F;

void move_samples(const Alignment& alignment, std::span<const int> shifts, float level, const Rows& trace,
                  std::byte* out) {
  const std::ptrdiff_t samples = trace.width;
  const std::size_t size = size_of(trace.type);
  const std::ptrdiff_t step = alignment.elastic ? piece : samples;
  std::vector<double> missing;
  const auto fill = [&](std::ptrdiff_t begin, std::ptrdiff_t end) {
    missing.clear();
    for (std::ptrdiff_t at = begin; at < end; ++at)
      missing.push_back((alignment.reference[at] + level) / alignment.scale + alignment.offset);
    if (end > begin) from_doubles(missing, trace.type, out + begin * size);
  };
  for (std::ptrdiff_t begin = 0; begin < samples; begin += step) {
    const std::ptrdiff_t shift = shifts[begin / piece];
    const std::ptrdiff_t end = std::min(begin + step, samples);
    const std::ptrdiff_t first = std::clamp(-shift, begin, end);
    const std::ptrdiff_t last = std::clamp(samples - shift, first, end);
    fill(begin, first);
    if (last > first) std::copy_n(trace.data + (first + shift) * size, (last - first) * size, out + first * size);
    fill(last, end);
  }
}

}  // namespace

Aligner::Aligner(const Alignment& alignment)
    : alignment_(alignment),
      samples_(std::ssize(alignment.reference)),
      reach_(static_cast<int>(alignment.reach)),
      band_(2 * reach_ + 1),
      shifts_(divide_up(samples_, piece)) {
  if (alignment.elastic) return;
  const Columns compared = alignment.compared();
  std::vector<float> reference(samples_);
  std::copy_n(&alignment.reference[compared.first], compared.count, &reference[compared.first]);
  const std::size_t before = std::min(compared.first, alignment.reach);
  const std::size_t after = std::min(samples_ - compared.end(), alignment.reach);
  seen_ = {compared.first - before, before + compared.count + after};
  running_energy(reference.data(), reference_energy_);
  // With zeros for whatever overhangs an end.
  fourier_.emplace(compared.count + reach_ + std::max(before, after));
  matched_ = fourier_->forward(std::span(reference).subspan(seen_.first, seen_.count));
  for (std::complex<float>& value : matched_) value = std::conj(value) / static_cast<float>(fourier_->length());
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

// Only within reach of each end of the compared part, since no overlap starts or ends elsewhere.
void Aligner::running_energy(const float* values, std::vector<double>& energy) const {
  const Columns compared = alignment_.compared();
  const int inner_first = std::min<int>(compared.first + reach_, samples_);
  const int inner_end = std::max(static_cast<int>(compared.end()) - reach_, inner_first);
  energy.resize(samples_ + 1);
  double sum = 0;
  const auto run = [&](int first, int end) {
    energy[first] = sum;
    for (int at = first; at < end; ++at) energy[at + 1] = sum += values[at] * values[at];
  };
  run(seen_.first, inner_first);
  for (int at = inner_first; at < inner_end; at += longest_float_sum)
    sum += Eigen::VectorXf::Map(values + at, std::min(longest_float_sum, inner_end - at)).squaredNorm();
  run(inner_end, seen_.end());
}

// The mean squared distance at each shift, over the samples that both have.
void Aligner::measure_shifts(const float* trace) {
  const std::span own(trace + seen_.first, seen_.count);
  running_energy(trace, trace_energy_);
  Fourier& fourier = fourier_.value();
  const std::span<const float> products = fourier.inverse_of_product(fourier.forward(own), matched_);
  const Columns compared = alignment_.compared();
  costs_.assign(band_, HUGE_VALF);
  for (int shift = -reach_; shift <= reach_; ++shift) {
    const int first = std::max<int>(compared.first, -shift);
    const int end = std::min<int>(compared.end(), samples_ - shift);
    if (std::cmp_less(2 * (end - first), compared.count)) continue;
    const double squares =
        trace_energy_[end + shift] - trace_energy_[first + shift] + reference_energy_[end] - reference_energy_[first];
    costs_[shift + reach_] =
        std::max(squares - 2 * products[shift < 0 ? products.size() + shift : shift], 1e-6 * squares) / (end - first);
  }
  // A trace that fits as well where it is stays there.
  costs_[reach_] *= 1 - 1e-5F;
}

int Aligner::whole_shift(const float* trace) {
  measure_shifts(trace);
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

TablePointer aligned_table(const Alignment& alignment, const TraceSet& traces) {
  struct Shared {
    Alignment alignment;
    Standardisation units;
    Pool<Aligner> aligners{};
  };
  const auto read = [traces, shared = std::make_shared<Shared>(alignment, alignment.units())](
                        std::size_t first, std::size_t count, std::span<std::byte> into) {
    const auto aligner = shared->aligners.borrow(shared->alignment);
    const Rows rows = traces.read(first, count, into);
    std::vector<float> trace(rows.width);
    std::vector<std::byte> moved(rows.row_bytes());
    for (std::uint32_t row = 0; row < count; ++row) {
      shared->units.apply(rows, {&row, 1}, false, trace.data());
      const std::vector<int>& shifts = aligner->shifts_of(trace.data());
      move_samples(shared->alignment, shifts, aligner->level(), rows.slice(row, 1), moved.data());
      std::ranges::copy(moved, &into[row * moved.size()]);
    }
  };
  return computed_table({traces.size(), traces.samples(), traces.type()}, true, read);
}

TraceSet align(const Alignment& alignment, const TraceSet& traces, const Runtime& runtime) {
  return plain_copy({traces.file(), aligned_table(alignment, traces)}, runtime, "Aligning");
}

}  // namespace sidelight
