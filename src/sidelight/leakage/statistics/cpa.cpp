#include "sidelight/leakage/statistics/cpa.hpp"

#include <Eigen/Core>
#include <cmath>
#include <mutex>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/statistics/bands.hpp"

namespace sidelight {
namespace {

constexpr std::size_t lanes = ClassSums::cell;
using Scales = std::array<float, key_candidates>;

// A candidate that predicts the same for every trace correlates with nothing.
Scales scales_of(const PredictionSums& predictions, double traces) {
  Scales scales{};
  for (std::size_t key = 0; key < key_candidates; ++key) {
    const double scatter = predictions.squares[key] - predictions.sums[key] * predictions.sums[key] / traces;
    scales[key] = scatter > 0.25 ? 1 / std::sqrt(scatter) : 0;
  }
  return scales;
}

void note_leaders(const float* values, std::size_t first, std::size_t count, Correlations& into) {
  std::array<float, lanes> best{};
  std::array<float, lanes> next{};
  std::array<int, lanes> leader{};
  for (int key = 0; key < 256; ++key) {
#pragma omp simd
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      const float own = std::abs(values[key * lanes + lane]);
      const float before = best[lane];
      const float lesser = own < before ? own : before;
      next[lane] = next[lane] < lesser ? lesser : next[lane];
      leader[lane] += (key - leader[lane]) & -static_cast<int>(own > before);
      best[lane] = own > before ? own : before;
    }
  }
  for (std::size_t lane = 0; lane < count; ++lane) {
    into.leader[first + lane] = leader[lane];
    into.leading[first + lane] = values[leader[lane] * lanes + lane];
    into.following[first + lane] = next[lane];
  }
}

void solve(const Covariances& covariances, const Band& band, std::span<const Scales> scales, std::size_t point,
           int threads, std::span<Correlations> results) {
  const std::size_t samples = band.traces.samples();
  const bool last = point + 1 == results.front().peaks.size();
  std::mutex turn;
  parallel_shares(threads, divide_up(samples, lanes), [&](Share cells) {
    std::vector<float> peaks(results.size() * key_candidates * lanes);
    for (std::size_t at = cells.first; at < cells.last; ++at) {
      covariances.solve(at, [&](std::size_t formula, float* values) {
        statistics::scale_and_raise(scales[formula].data(), values, &peaks[formula * key_candidates * lanes]);
        if (last)
          note_leaders(values, band.first_sample + at * lanes, std::min(lanes, samples - at * lanes), results[formula]);
      });
    }
    for (std::size_t row = 0; row < peaks.size() / lanes; ++row)
      peaks[row] = Eigen::Array<float, lanes, 1>::Map(&peaks[row * lanes]).maxCoeff();
    const std::scoped_lock lock(turn);
    for (std::size_t row = 0; row < peaks.size() / lanes; ++row) {
      double& peak = results[row / key_candidates].peaks[point][row % key_candidates];
      peak = std::max<double>(peak, peaks[row]);
    }
  });
}

}  // namespace

void Correlations::append(const Correlations& later) {
  peaks.resize(later.peaks.size());
  for (std::size_t point = 0; point < peaks.size(); ++point)
    std::ranges::transform(peaks[point], later.peaks[point], peaks[point].begin(), std::ranges::max);
  leader.insert(leader.end(), later.leader.begin(), later.leader.end());
  leading.insert(leading.end(), later.leading.begin(), later.leading.end());
  following.insert(following.end(), later.following.begin(), later.following.end());
}

std::vector<Correlations> correlate(const TraceSet& traces, const Guesses& guesses, std::span<const std::size_t> counts,
                                    const Runtime& runtime) {
  const CovarianceMethod method = xor_method(guesses, traces).value_or(direct_method(guesses));
  std::vector<Correlations> results;
  std::vector<std::vector<Scales>> scales(counts.size());
  each_band(traces, method.bytes_for_sample, runtime, [&](const Band& band) {
    const std::size_t samples = traces.samples();
    if (results.empty())
      results.assign(guesses.formulas.size(),
                     {std::vector<KeyTotals>(counts.size()), std::vector<std::uint8_t>(samples),
                      std::vector<float>(samples), std::vector<float>(samples)});
    const std::unique_ptr<Covariances> covariances = method.start(band.traces);
    for (std::size_t point = 0, done = 0; point < counts.size(); ++point) {
      while (done < counts[point]) {
        band.progress(done);
        const std::size_t left = counts[point] - done;
        const std::size_t count = divide_up(left, divide_up(left, ClassSums::most_at_once));
        FieldValues fields(traces.slice(done, count), {});
        covariances->add(band.traces.slice(done, count), fields, runtime.threads);
        done += count;
      }
      if (scales[point].empty()) {
        scales[point].resize(results.size());
        parallel_for(runtime.threads, results.size(), [&](std::size_t formula) {
          scales[point][formula] = scales_of(covariances->predictions(formula), done);
        });
      }
      solve(*covariances, band, scales[point], point, runtime.threads, results);
    }
  });
  return results;
}

}  // namespace sidelight
