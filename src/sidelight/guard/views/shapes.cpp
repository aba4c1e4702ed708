#include "sidelight/guard/views/shapes.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "sidelight/core/parallel.hpp"
#include "sidelight/guard/views/kernels.hpp"

#include "sidelight/nn/relevance.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t taps = 9;
constexpr std::size_t most_points = 2048;
constexpr std::size_t most_dilations = 10;

// Every choice of three taps to weigh 2. The other six weigh −1.
constexpr auto heavy_taps = [] {
  std::array<std::array<std::size_t, 3>, Shapes::filters> all{};
  std::size_t count = 0;
  for (std::size_t a = 0; a < taps; ++a) {
    for (std::size_t b = a + 1; b < taps; ++b) {
      for (std::size_t c = b + 1; c < taps; ++c) all.at(count++) = {a, b, c};
    }
  }
  return all;
}();

// A trace's block means up to its padding.
struct Points {
  Points(std::span<const float> trace, std::size_t block) {
    while (trace.size() > 1 && trace.back() == 0) trace = trace.first(trace.size() - 1);
    double squares = 0;
    for (std::size_t at = 0; at < trace.size(); at += block) {
      const auto own = trace.subspan(at, std::min(block, trace.size() - at));
      const double mean = std::accumulate(own.begin(), own.end(), 0.0) / own.size();
      values.push_back(mean);
      squares += mean * mean;
    }
    size = squares > 0 ? std::sqrt(squares / values.size()) : 1;
  }

  // What a level's threshold is measured in.
  float unit(std::size_t level) const { return level < Shapes::levels / 2 ? 1 : size; }

  std::vector<float> values;
  // Their root mean square.
  float size;
};

// The filters' outputs at one dilation.
class Filters {
 public:
  Filters(const Points& points, std::size_t dilation)
      : dilation_(dilation),
        padded_(points.values.size() + (taps - 1) * dilation),
        sums_(points.values.size()),
        out_(sums_.size()) {
    std::ranges::copy(points.values, &padded_[taps / 2 * dilation]);
    for (std::size_t tap = 0; tap < taps; ++tap) {
      for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += padded_[i + tap * dilation];
    }
  }

  std::span<float> output(std::size_t filter) {
    const auto [a, b, c] = heavy_taps.at(filter);
    for (std::size_t i = 0; i < out_.size(); ++i) {
      out_[i] = 3 * (padded_[i + a * dilation_] + padded_[i + b * dilation_] + padded_[i + c * dilation_]) - sums_[i];
    }
    return out_;
  }

 private:
  std::size_t dilation_;
  std::vector<float> padded_, sums_, out_;
};

// Calls task(which threshold, its value for this trace, the filter's output, how much of that exceeds it).
template <typename Task>
void each_threshold(const Shapes& shapes, const Points& points, Task task) {
  std::size_t index = 0;
  for (const std::size_t dilation : shapes.dilations) {
    Filters filters(points, dilation);
    for (std::size_t filter = 0; filter < Shapes::filters; ++filter) {
      const std::span<const float> output = filters.output(filter);
      std::array<float, thresholds_at_once> thresholds{};
      std::array<float, thresholds_at_once> above{};
      for (std::size_t level = 0; level < Shapes::levels; ++level)
        thresholds.at(level) = shapes.thresholds[index + level] * points.unit(level);
      count_above(output, thresholds.data(), above.data());
      for (std::size_t level = 0; level < Shapes::levels; ++level)
        task(index++, thresholds.at(level), output, above.at(level));
    }
  }
}

}  // namespace

Shapes Shapes::fit(const TraceSet& traces, std::uint64_t seed, const Runtime& runtime) {
  Shapes shapes{divide_up(traces.samples(), most_points), {}, {}};
  const TraceSet some = spread_sample(traces, 1000);
  std::vector<Points> examples(some.size(), Points({}, 1));
  each_trace(some, runtime, "Reading", [&](std::size_t, std::size_t index, std::span<const float> trace) {
    examples[index] = {trace, shapes.block};
  });
  const auto length = [](const Points& points) { return points.values.size(); };
  std::ranges::stable_sort(examples, {}, length);

  // The widest filter spans a typical trace.
  const double widest = std::max(length(examples[examples.size() / 2]) / (taps - 1.0), 1.0);
  std::set<std::uint32_t> dilations;
  for (std::size_t i = 0; i < most_dilations; ++i) {
    dilations.insert(std::min(std::max(std::pow(widest, i / (most_dilations - 1.0)), i + 1.0), widest));
  }
  shapes.dilations.assign(dilations.begin(), dilations.end());
  Random random(seed, Stream::features);
  for (std::size_t index = 0; index < dilations.size() * filters * levels; ++index) {
    const Points& example = examples[random.below(examples.size())];
    Filters own(example, shapes.dilations[index / (filters * levels)]);
    const std::span<float> output = own.output(index / levels % filters);
    const auto quantile = output.begin() + random.below(output.size());
    std::ranges::nth_element(output, quantile);
    shapes.thresholds.push_back(*quantile / example.unit(index % levels));
  }
  return shapes;
}

void Shapes::look(const Sight& sight, std::span<float> out) const {
  each_threshold(*this, {sight.raw, block}, [&](std::size_t index, float, std::span<const float> output, float above) {
    out[2 * index] = above / output.size();
    out[2 * index + 1] = std::log((above + 0.5F) / (output.size() - above + 0.5F));
  });
}

// A share is a mean over positions, so its part in the score is dealt out to those at which the rarer outcome occurs.
void Shapes::attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const {
  const Points points(sight.raw, block);
  std::vector<float> map(points.values.size());
  each_threshold(*this, points, [&](std::size_t index, float threshold, std::span<const float> output, float above) {
    const float part = sensitivity.values[2 * index] * sensitivity.gradient[2 * index] +
                       sensitivity.values[2 * index + 1] * sensitivity.gradient[2 * index + 1];
    const bool rarely_above = 2 * above < output.size();
    const float each = part / std::max(rarely_above ? above : output.size() - above, 1.0F);
    for (std::size_t i = 0; i < map.size(); ++i) map[i] += (output[i] > threshold) == rarely_above ? each : 0;
  });
  nn::spread_evenly(map, relevance.first(std::min(map.size() * block, relevance.size())));
}

}  // namespace sidelight::guard
