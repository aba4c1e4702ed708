#include "sidelight/leakage/statistics/snr.hpp"

#include <Eigen/Core>
#include <numeric>
#include <set>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/field_values.hpp"
#include "sidelight/leakage/statistics/bands.hpp"
#include "sidelight/leakage/statistics/class_sums.hpp"
#include "sidelight/numeric/intervals.hpp"

namespace sidelight {
namespace {

constexpr double false_alarms = 0.01;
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

void solve(const ClassSums& sums, const Digits& digits, const Band& band, std::size_t target, Snr& snr) {
  const std::size_t grouping = target / digits.in_label;
  std::vector<std::size_t> class_of(digits.labels);
  std::vector<double> counts(digits.base);
  for (std::size_t label = 0; label < digits.labels; ++label) {
    class_of[label] = label / digits.place_value(target) % digits.base;
    counts[class_of[label]] += sums.counts(grouping)[label];
  }
  snr.classes = counts.size() - std::ranges::count(counts, 0);
  Eigen::Array<double, ClassSums::cell, Eigen::Dynamic> by_class(ClassSums::cell, digits.base);
  for (std::size_t cell = 0; cell < sums.cells(); ++cell) {
    by_class.setZero();
    for (std::size_t label = 0; label < digits.labels; ++label)
      by_class.col(class_of[label]) += Cell::Map(sums.sums(cell, grouping) + label * ClassSums::cell);
    const ClassSums::Totals totals = sums.totals(cell);
    Cell between = Cell::Zero();
    for (std::size_t c = 0; c < counts.size(); ++c) {
      if (counts[c] > 0)
        between += (by_class.col(c) - counts[c] * Cell::Map(totals.mean.data())).square() * (1 / counts[c]);
    }
    const std::size_t first = cell * ClassSums::cell;
    for (std::size_t lane = 0; lane < std::min(ClassSums::cell, band.traces.samples() - first); ++lane) {
      const double all = totals.scatter[lane];
      snr.by_sample[band.first_sample + first + lane] =
          all > 0 ? between[lane] / std::max(all - between[lane], 1e-9 * all) : 0;
    }
  }
}

}  // namespace

std::vector<Snr> measure_snr(const TraceSet& traces, std::size_t targets, std::size_t classes,
                             const Classifier& classify, const Runtime& runtime) {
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
    parallel_for(runtime.threads, targets, [&](std::size_t target) {
      measured[target].by_sample.resize(traces.samples());
      solve(sums, digits, band, target, measured[target]);
    });
  });
  // Without a leak, the ratio times (n − c) / (c − 1) follows Fisher's F.
  for (Snr& snr : measured) {
    const double between = snr.classes - 1.0;
    const double within = traces.size() - snr.classes;
    snr.threshold = between > 0 && within > 0
                        ? fisher_point(false_alarms / targets / traces.samples(), between, within) * between / within
                        : HUGE_VAL;
  }
  return measured;
}

std::vector<Snr> measure_snr(const TraceSet& traces, std::span<const Formula> targets,
                             std::span<const std::uint8_t> key, const Runtime& runtime) {
  const auto classify = [&](std::size_t first, std::size_t count) {
    FieldValues fields(traces.slice(first, count), key);
    std::vector<std::vector<InputValues>> inputs;
    for (const Formula& target : targets) inputs.push_back(fields.of(target));
    std::vector<std::vector<std::uint8_t>> labels(targets.size(), std::vector<std::uint8_t>(count));
    parallel_for(runtime.threads, targets.size(), [&](std::size_t i) { targets[i].run(inputs[i], labels[i]); });
    return labels;
  };
  return measure_snr(traces, targets.size(), std::ranges::max_element(targets, {}, &Formula::highest)->highest() + 1,
                     classify, runtime);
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
