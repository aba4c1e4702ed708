#include "sidelight/leakage/statistics/ttest.hpp"

#include <cmath>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/leakage/statistics/bands.hpp"
#include "sidelight/leakage/statistics/kernels.hpp"
#include "sidelight/numeric/intervals.hpp"
#include "sidelight/numeric/moments.hpp"

namespace sidelight {
namespace {

constexpr std::size_t longest_float_sum = 64;
// The usual bar of TVLA, which short traces would otherwise fall below.
constexpr double lowest_threshold = 4.5;
constexpr double largest_t = 1e9;

bool is_native(NumberType type) { return statistics::is_paired(type) || type == NumberType::float32; }

// Scales are powers of two, which round nothing. They only keep sixth powers within the range of floats.
Standardisation units_of(const Rows& some) {
  ColumnMoments moments;
  moments.add(some);
  std::vector<double> origin(some.width);
  double widest = 0;
  double largest = 0;
  for (std::size_t at = 0; at < some.width; ++at) {
    origin[at] = is_native(some.type) ? static_cast<float>(moments.mean(at)) : moments.mean(at);
    widest = std::max(widest, std::sqrt(moments.variance(at)));
    largest = std::max(largest, std::abs(origin[at]));
  }
  std::vector<double> scale(some.width);
  for (std::size_t at = 0; at < some.width; ++at) {
    const double own = std::sqrt(moments.variance(at));
    const std::array sizes{own, widest, largest, 1.0};
    scale[at] = std::exp2(-std::logb(*std::ranges::find_if(sizes, [](double size) { return size > 1e-36; })));
  }
  return {std::move(origin), std::move(scale)};
}

// The mean and variance of what is compared at an order.
SampleMoments compared(const std::array<double, 2 * max_test_order + 1>& moments, std::size_t order) {
  const double variance = moments[2];
  if (order == 1) return {moments[1], variance};
  if (order == 2) return {variance, std::max(moments[4] - variance * variance, 0.0)};
  if (variance <= 0) return {};
  const double cube = variance * variance * variance;
  return {moments[3] / std::sqrt(cube), std::max(moments[6] - moments[3] * moments[3], 0.0) / cube};
}

// The variance of a skewness, with the error in its mean and deviation. For normal noise it is less than that of the
// cubes, and for two levels more.
double skewness_variance(const std::array<double, 2 * max_test_order + 1>& moments) {
  if (moments[2] <= 0) return 0;
  const auto standard = [&](int power) { return moments[power] / std::pow(moments[2], power / 2.0); };
  const double skew = standard(3);
  return standard(6) - 6 * standard(4) + 9 - 3 * skew * standard(5) + skew * skew * (9 * standard(4) + 35) / 4;
}

double t_of(double difference, double variance) {
  return difference == 0 ? 0 : std::clamp(difference / std::sqrt(variance), -largest_t, largest_t);
}

void solve(std::span<const PowerSums> groups, const Band& band, TTest& test) {
  const double first = groups[0].traces();
  const double second = groups[1].traces();
  for (std::size_t at = 0; at < band.traces.samples(); ++at) {
    const std::array moments{groups[0].moments(at), groups[1].moments(at)};
    for (std::size_t order = 1; order <= test.orders.size(); ++order) {
      const SampleMoments one = compared(moments[0], order);
      const SampleMoments other = compared(moments[1], order);
      TTest::Order& own = test.orders[order - 1];
      const std::size_t sample = band.first_sample + at;
      const double welch = own.t[sample] = t_of(one.mean - other.mean, one.variance / first + other.variance / second);
      // A small group's skewed values give Welch's t a long tail on one side, and the pooled t on the other. For groups
      // of one size the two are the same.
      const auto pooled = [&] {
        const auto variance = [&](const SampleMoments& own_moments, std::size_t group) {
          return std::max(own_moments.variance, order == 3 ? skewness_variance(moments[group]) : 0);
        };
        return t_of(one.mean - other.mean, variance(one, 0) / second + variance(other, 1) / first);
      };
      const bool significant = std::abs(welch) > test.threshold && std::abs(pooled()) > test.threshold;
      const bool larger = std::abs(welch) > std::abs(own.t[own.peak]);
      if (significant ? own.beyond == 0 || larger : own.beyond == 0 && larger) own.peak = sample;
      own.beyond += significant ? 1 : 0;
    }
  }
}

PowerSums start_group(const TraceSet& traces, const std::vector<bool>& second, bool group, std::size_t powers) {
  std::vector<std::uint32_t> indexes;
  for (std::size_t i = 0; i < second.size() && indexes.size() < 32; ++i) {
    if (second[i] == group) indexes.push_back(i);
  }
  if (indexes.empty()) indexes.push_back(0);
  std::vector<std::byte> stored(indexes.size() * traces.trace_bytes());
  return {traces.select(indexes).read(0, indexes.size(), stored), powers};
}

void add_share(const TraceSet& traces, const std::vector<bool>& second, Share share, std::span<PowerSums> groups) {
  const std::size_t piece =
      std::clamp<std::size_t>((traces.is_packed() ? 4U << 20U : 400U << 10U) / traces.trace_bytes(), 32, 4096);
  std::vector<std::byte> stored(std::min(piece, share.size()) * traces.trace_bytes());
  std::array<std::vector<std::uint32_t>, 2> chosen;
  for (std::size_t first = share.first; first < share.last; first += piece) {
    const Rows rows = traces.view(first, std::min(piece, share.last - first), stored);
    for (std::uint32_t row = 0; row < rows.count; ++row) chosen[second[first + row] ? 1 : 0].push_back(row);
    for (std::size_t group = 0; group < 2; ++group) {
      groups[group].add(rows, chosen[group]);
      chosen[group].clear();
    }
  }
}

}  // namespace

PowerSums::PowerSums(const Rows& some, std::size_t powers)
    : powers_(powers),
      padded_(divide_up(some.width, statistics::cell) * statistics::cell),
      units_(units_of(some)),
      origin_(padded_),
      scale_(padded_, 1),
      sums_(powers * padded_) {
  if (!is_native(some.type)) return;
  std::ranges::copy(units_.mean(), origin_.begin());
  std::ranges::copy(units_.scale(), scale_.begin());
}

std::vector<double> PowerSums::state() const {
  std::vector<double> all{static_cast<double>(traces_), static_cast<double>(units_.samples())};
  for (const std::vector<double>* part : {&units_.mean(), &units_.scale(), &sums_})
    all.insert(all.end(), part->begin(), part->end());
  return all;
}

PowerSums::PowerSums(std::span<const double> state, std::size_t powers)
    : powers_(powers), padded_(0), traces_(state[0]), units_(Standardisation::scaling(0)) {
  const auto samples = static_cast<std::ptrdiff_t>(state[1]);
  const auto means = state.begin() + 2;
  units_ = {{means, means + samples}, {means + samples, means + 2 * samples}};
  sums_.assign(means + 2 * samples, state.end());
  padded_ = sums_.size() / powers;
}

void PowerSums::add(const Rows& rows, std::span<const std::uint32_t> chosen) {
  std::vector<float> narrowed;
  std::vector<std::uint32_t> in_order;
  for (std::size_t first = 0; first < chosen.size(); first += longest_float_sum) {
    const auto some = chosen.subspan(first, std::min(longest_float_sum, chosen.size() - first));
    if (!is_native(rows.type)) {
      narrowed.resize(some.size() * rows.width);
      units_.apply(rows, some, false, narrowed.data());
      in_order.resize(some.size());
      std::iota(in_order.begin(), in_order.end(), 0);
    }
    statistics::add_powers(narrowed.empty() ? rows : rows_of(narrowed, rows.width),
                           narrowed.empty() ? some : std::span<const std::uint32_t>(in_order), origin_.data(),
                           scale_.data(), powers_, sums_.data(), padded_);
  }
  traces_ += chosen.size();
}

PowerSums::Powers PowerSums::sums_about(std::size_t sample, double about) const {
  Powers sums{static_cast<double>(traces_)};
  double unit = 1;
  for (std::size_t power = 1; power <= powers_; ++power)
    sums[power] = sums_[(power - 1) * padded_ + sample] * (unit /= units_.scale()[sample]);
  // The binomial theorem, a factor at a time.
  const double gap = units_.mean()[sample] - about;
  for (std::size_t lowest = 1; lowest <= powers_; ++lowest) {
    for (std::size_t power = powers_; power >= lowest; --power) sums[power] += gap * sums[power - 1];
  }
  return sums;
}

void PowerSums::merge(const PowerSums& other) {
  for (std::size_t sample = 0; sample < units_.samples(); ++sample) {
    const Powers theirs = other.sums_about(sample, units_.mean()[sample]);
    double unit = 1;
    for (std::size_t power = 1; power <= powers_; ++power)
      sums_[(power - 1) * padded_ + sample] += theirs[power] * (unit *= units_.scale()[sample]);
  }
  traces_ += other.traces_;
}

PowerSums::Powers PowerSums::moments(std::size_t sample) const {
  const double mean = units_.mean()[sample] + sums_[sample] / units_.scale()[sample] / traces_;
  Powers moments = sums_about(sample, mean);
  for (double& moment : moments) moment /= traces_;
  moments[1] = mean;
  moments[2] = std::max(moments[2], 0.0);
  return moments;
}

std::vector<PowerSums> sum_groups(const Band& band, const std::vector<bool>& second, std::size_t orders, int threads) {
  const TraceSet& traces = band.traces;
  const std::vector groups{start_group(traces, second, false, 2 * orders),
                           start_group(traces, second, true, 2 * orders)};
  std::vector workers(threads, groups);
  const std::size_t chunk = std::max<std::size_t>((64U << 20U) / traces.trace_bytes(), 64) * threads;
  for (std::size_t first = 0; first < traces.size(); first += chunk) {
    band.progress(first);
    parallel_shares(threads, std::min(chunk, traces.size() - first), [&](Share share) {
      add_share(traces, second, {share.index, first + share.first, first + share.last}, workers[share.index]);
    });
  }
  for (const std::vector<PowerSums>& worker : std::span(workers).subspan(1)) {
    for (std::size_t group = 0; group < 2; ++group) workers[0][group].merge(worker[group]);
  }
  return workers.front();
}

TTest t_test(const TraceSet& traces, const std::vector<bool>& second, std::size_t orders, double false_alarms,
             const Runtime& runtime, const std::function<std::vector<PowerSums>(const Band&)>& sum_elsewhere) {
  const std::size_t in_second = std::count(second.begin(), second.end(), true);
  TTest test{{traces.size() - in_second, in_second}};
  test.threshold = std::max(
      lowest_threshold, student_point(false_alarms / 2 / orders / traces.samples(), std::ranges::min(test.traces) - 1));
  const std::size_t bytes_for_sample = runtime.threads * (2 * (16 * orders + 40) + 32 * (size_of(traces.type()) + 4));
  each_band(traces, bytes_for_sample, runtime, [&](const Band& band) {
    test.orders.resize(orders, {std::vector<float>(traces.samples())});
    solve(sum_elsewhere ? sum_elsewhere(band) : sum_groups(band, second, orders, runtime.threads), band, test);
  });
  return test;
}

}  // namespace sidelight
