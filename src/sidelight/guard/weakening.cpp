#include "sidelight/guard/weakening.hpp"

#include <Eigen/Core>
#include <cmath>

#include "sidelight/core/random.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

struct Severity {
  double least_gain;
  // The share of a reading that may come a reading late.
  double most_lag;
};
constexpr Severity mild{0.7, 0.1};
constexpr Severity severe{0.33, 0.5};
constexpr double most_gain = 1.25;

// The noise that is lost with the signal is made up from the trace's idle beginning.
void weaken(std::span<const float> clean, Severity severity, Random& random, std::vector<float>& out) {
  const auto [least_gain, most_lag] = severity;
  const float gain = least_gain * std::pow(most_gain / least_gain, random.uniform());
  const float lag = random.uniform(0, most_lag);
  const Eigen::Vector3f taps = gain * Eigen::Vector3f(1 - lag, lag * (1 - lag), lag * lag);
  const float top_up = std::sqrt(std::max(1 - taps.squaredNorm(), 0.0F));
  const Eigen::Index count = std::ssize(clean);
  const auto trace = Eigen::ArrayXf::Map(clean.data(), count);
  out.assign(clean.begin(), clean.end());
  auto weak = Eigen::ArrayXf::Map(out.data(), count);
  weak.tail(count - 2) =
      taps[0] * trace.tail(count - 2) + taps[1] * trace.segment(1, count - 2) + taps[2] * trace.head(count - 2);
  const Eigen::Index edge = std::max<Eigen::Index>(count / 30, 2);
  const Eigen::ArrayXf idle = top_up * (trace.head(edge) - trace.head(edge).mean());
  for (Eigen::Index at = 0; at < count;) {
    const Eigen::Index from = random.below(edge / 2);
    const Eigen::Index length = std::min(edge - from, count - at);
    weak.segment(at, length) += idle.segment(from, length) * (random.below(2) == 0 ? 1 : -1);
    at += length;
  }
}

// Each row of some traces, as several shorter rows.
class Unfolded final : public Table {
 public:
  explicit Unfolded(const TraceSet& rows)
      : Table({rows.size() * weakened_rows, rows.samples() / weakened_rows, rows.type()}), rows_(rows) {}

  void read(std::size_t first, std::size_t count, std::span<std::byte> into) const override {
    const std::size_t whole = first / weakened_rows;
    const std::size_t wholes = (first + count + weakened_rows - 1) / weakened_rows - whole;
    std::vector<std::byte> bytes(wholes * rows_.trace_bytes());
    rows_.read(whole, wholes, bytes);
    std::copy_n(&bytes[first % weakened_rows * shape().row_bytes()], count * shape().row_bytes(), into.begin());
  }
  bool is_packed() const override { return false; }

 private:
  TraceSet rows_;
};

}  // namespace

Examples seen_weakened(const View& view, const Examples& traces, std::size_t ripple, const Template& pattern,
                       std::uint64_t seed, const Runtime& runtime) {
  const std::size_t width = shape_of(view).size();
  const TraceSet rows = transform_sights(traces.rows, weakened_rows * width, ripple, &pattern, runtime,
                                         [&](std::size_t index, const Sight& sight, std::span<float> row) {
                                           look(view, sight, row.first(width));
                                           Random random(seed, Stream::weakening, traces.rows.position(index));
                                           std::vector<float> weak;
                                           for (std::size_t copy = 1; copy < weakened_rows; ++copy) {
                                             weaken(sight.clean, copy == 1 ? mild : severe, random, weak);
                                             look(view, {weak, weak, sight.shift}, row.subspan(copy * width, width));
                                           }
                                         });
  Examples features{{rows.file(), std::make_shared<Unfolded>(rows)}, {}};
  for (const std::uint8_t group : traces.groups) features.groups.insert(features.groups.end(), weakened_rows, group);
  return features;
}

Examples mildest(const Examples& features, std::size_t rows) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t row = 0; row < features.groups.size(); ++row) {
    if (row % weakened_rows < rows) kept.push_back(row);
  }
  return features.select(kept);
}

}  // namespace sidelight::guard
