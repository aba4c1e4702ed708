#include "sidelight/leakage/statistics/snr.hpp"

#include <Eigen/Core>
#include <numeric>
#include <set>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/field_values.hpp"
#include "sidelight/leakage/statistics/bands.hpp"
#include "sidelight/leakage/statistics/class_sums.hpp"
#include "sidelight/leakage/statistics/ttest.hpp"
#include "sidelight/numeric/intervals.hpp"

namespace sidelight {
namespace {

constexpr double snr_false_alarms = 0.01;
using Cell = Eigen::Array<double, ClassSums::cell, 1>;

// Targets of few classes share a grouping, as the digits of its label, so that one gather serves them all.
struct Digits {
  std::size_t base;
  std::size_t in_label = 1;
  std::size_t labels = base;

  Digits(std::size_t classes, std::size_t targets) : base(std::max<std::size_t>(classes, 2)) {
    for (; labels * base <= 256 && in_label < targets; labels *= base) ++in_label;
  }

  std::size_t place_value(std::size_t target) const {
    std::size_t value = 1;
    for (std::size_t digit = 0; digit < target % in_label; ++digit) value *= base;
    return value;
  }
};

// Each sample's excess kurtosis, from the first traces.
std::vector<float> kurtosis_of(const TraceSet& traces) {
  const std::size_t count = std::min<std::size_t>(traces.size(), 2048);
  std::vector<std::uint32_t> piece(std::min<std::size_t>(count, 64));
  std::iota(piece.begin(), piece.end(), 0);
  std::vector<std::byte> stored(piece.size() * traces.trace_bytes());
  PowerSums sums(traces.read(0, std::min<std::size_t>(count, 16), stored), 4);
  for (std::size_t first = 0; first < count; first += piece.size()) {
    const Rows rows = traces.view(first, std::min(piece.size(), count - first), stored);
    sums.add(rows, std::span(piece).first(rows.count));
  }
  std::vector<float> kurtosis(traces.samples());
  for (std::size_t at = 0; at < kurtosis.size(); ++at) {
    const auto moments = sums.moments(at);
    kurtosis[at] = moments[2] > 0 ? moments[4] / moments[2] / moments[2] - 3 : count;
  }
  return kurtosis;
}

// With normal noise and no leak, the ratio times (n − c) / (c − 1) follows Fisher's F. Heavy tails in rare classes add
// to its variance, and the bar rises by the same factor.
class Bar {
 public:
  Bar(std::span<const double> counts, double tail) {
    const double traces = std::reduce(counts.begin(), counts.end());
    const double classes = counts.size() - std::ranges::count(counts, 0);
    if (classes < 2 || traces <= classes) return;
    normal_ = fisher_point(tail, classes - 1, traces - classes) * (classes - 1) / (traces - classes);
    for (const double count : counts) rarity_ += count > 0 ? 1 / count : 0;
    rarity_ = std::max(rarity_ - classes * classes / traces, 0.0) / (2 * (classes - 1));
  }

  double at(double kurtosis) const { return normal_ * (1 + rarity_ * std::max(kurtosis, 0.0)); }

 private:
  double normal_ = HUGE_VAL;
  double rarity_ = 0;
};

void solve(const ClassSums& sums, std::span<const ClassSums::Totals> by_cell, const Digits& digits, const Band& band,
           std::span<const float> kurtosis, std::size_t target, double tail, Snr& snr) {
  const std::size_t grouping = target / digits.in_label;
  std::vector<std::size_t> class_of(digits.labels);
  std::vector<double> counts(digits.base);
  for (std::size_t label = 0; label < digits.labels; ++label) {
    class_of[label] = label / digits.place_value(target) % digits.base;
    counts[class_of[label]] += sums.counts(grouping)[label];
  }
  snr.classes = counts.size() - std::ranges::count(counts, 0);
  const Bar bar(counts, tail);
  Eigen::Array<double, ClassSums::cell, Eigen::Dynamic> by_class(ClassSums::cell, digits.base);
  std::vector<double> room;
  for (std::size_t cell = 0; cell < sums.cells(); ++cell) {
    by_class.setZero();
    const double* by_label = sums.sums(cell, grouping, 1, room);
    for (std::size_t label = 0; label < digits.labels; ++label)
      by_class.col(class_of[label]) += Cell::Map(by_label + label * ClassSums::cell);
    const ClassSums::Totals& totals = by_cell[cell];
    Cell between = Cell::Zero();
    for (std::size_t c = 0; c < counts.size(); ++c) {
      if (counts[c] > 0)
        between += (by_class.col(c) - counts[c] * Cell::Map(totals.mean.data())).square() * (1 / counts[c]);
    }
    const std::size_t first = cell * ClassSums::cell;
    for (std::size_t lane = 0; lane < std::min(ClassSums::cell, band.traces.samples() - first); ++lane) {
      const double all = totals.scatter[lane];
      const std::size_t sample = band.first_sample + first + lane;
      const float own = snr.by_sample[sample] = all > 0 ? between[lane] / std::max(all - between[lane], 1e-9 * all) : 0;
      const double threshold = bar.at(kurtosis[first + lane]);
      if (sample == 0 || std::pair(own > threshold, own) > std::pair(snr.leaks(), snr.by_sample[snr.peak]))
        std::tie(snr.peak, snr.threshold) = std::pair(sample, threshold);
    }
  }
}

// The classes of traces first … first + count − 1, for each target.
using Classifier = std::function<std::vector<std::vector<std::uint8_t>>(std::size_t first, std::size_t count)>;

std::vector<Snr> measure(const TraceSet& traces, std::size_t targets, std::size_t classes, const Classifier& classify,
                         const Runtime& runtime, std::size_t all_samples) {
  const Digits digits(classes, targets);
  const std::size_t groupings = divide_up(targets, digits.in_label);
  std::vector<Snr> measured(targets);
  each_band(traces, ClassSums::bytes_for_sample(traces, groupings, digits.labels), runtime, [&](const Band& band) {
    ClassSums sums(band.traces, groupings, digits.labels);
    for (std::size_t first = 0; first < traces.size(); first += ClassSums::most_at_once) {
      band.progress(first);
      const std::size_t count = std::min(ClassSums::most_at_once, traces.size() - first);
      const std::vector<std::vector<std::uint8_t>> own = classify(first, count);
      const auto label = [&](std::size_t grouping, std::span<std::uint16_t> labels) {
        for (std::size_t target = grouping * digits.in_label;
             target < std::min((grouping + 1) * digits.in_label, targets); ++target) {
          const std::uint16_t value = digits.place_value(target);
          std::ranges::transform(labels, own[target], labels.begin(),
                                 [=](std::uint16_t sum, std::uint8_t digit) { return sum + value * digit; });
        }
      };
      sums.add(band.traces.slice(first, count), label, runtime.threads);
    }
    const std::vector<float> kurtosis = kurtosis_of(band.traces);
    std::vector<ClassSums::Totals> totals(sums.cells());
    std::vector<double> room;
    for (std::size_t cell = 0; cell < totals.size(); ++cell) totals[cell] = sums.totals(cell, room);
    parallel_for(runtime.threads, targets, [&](std::size_t target) {
      measured[target].by_sample.resize(traces.samples());
      solve(sums, totals, digits, band, kurtosis, target,
            snr_false_alarms / targets / std::max(all_samples, traces.samples()), measured[target]);
    });
  });
  return measured;
}

}  // namespace

void Snr::append(const Snr& later) {
  if (by_sample.empty() || std::pair(later.leaks(), later.by_sample[later.peak]) > std::pair(leaks(), by_sample[peak]))
    std::tie(peak, threshold) = std::pair(by_sample.size() + later.peak, later.threshold);
  by_sample.insert(by_sample.end(), later.by_sample.begin(), later.by_sample.end());
  classes = later.classes;
}

Snr measure_snr(const TraceSet& traces, std::span<const std::uint8_t> labels, const Runtime& runtime,
                std::size_t all_samples) {
  const auto classify = [&](std::size_t first, std::size_t count) {
    return std::vector(1, std::vector(&labels[first], &labels[first] + count));
  };
  return measure(traces, 1, std::ranges::max(labels) + 1, classify, runtime, all_samples).front();
}

std::vector<Snr> measure_snr(const TraceSet& traces, std::span<const Formula> targets,
                             std::span<const std::uint8_t> key, const Runtime& runtime, std::size_t all_samples) {
  const auto classify = [&](std::size_t first, std::size_t count) {
    FieldValues fields(traces.slice(first, count), key);
    std::vector<std::vector<InputValues>> inputs;
    for (const Formula& target : targets) inputs.push_back(fields.of(target));
    std::vector<std::vector<std::uint8_t>> labels(targets.size(), std::vector<std::uint8_t>(count));
    parallel_for(runtime.threads, targets.size(), [&](std::size_t i) { targets[i].run(inputs[i], labels[i]); });
    return labels;
  };
  return measure(traces, targets.size(), std::ranges::max_element(targets, {}, &Formula::highest)->highest() + 1,
                 classify, runtime, all_samples);
}

std::vector<std::uint32_t> strongest_samples(std::span<const Snr> measured, std::size_t count) {
  std::vector<std::vector<std::uint32_t>> rankings;
  for (const Snr& snr : measured) {
    std::vector<std::uint32_t> order(snr.by_sample.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + count, std::greater(),
                              [&](std::uint32_t sample) { return snr.by_sample[sample]; });
    rankings.emplace_back(order.begin(), order.begin() + count);
  }
  std::set<std::uint32_t> chosen;
  for (std::size_t turn = 0; chosen.size() < count; ++turn)
    chosen.insert(rankings[turn % rankings.size()][turn / rankings.size()]);
  return {chosen.begin(), chosen.end()};
}

}  // namespace sidelight
