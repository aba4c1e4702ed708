#include "sidelight/guard/views/instants.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "sidelight/nn/relevance.hpp"
#include "sidelight/numeric/moments.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/trace_stream.hpp"

namespace sidelight::guard {
namespace {

constexpr std::size_t fewest_samples = 4;
constexpr std::size_t most_samples = 256;
constexpr std::size_t traces_in_class = 1000;

// Sums over the classes at one sample, about the first class's mean.
struct Spread {
  double origin = 0;
  double sum = 0;
  double squares = 0;
  double within = 0;
};

}  // namespace

Instants Instants::fit(const TraceSet& traces, std::span<const std::uint8_t> classes, const Runtime& runtime) {
  std::map<std::uint8_t, std::vector<std::uint32_t>> members;
  for (std::uint32_t i = 0; i < classes.size(); ++i) members[classes[i]].push_back(i);
  std::vector<Spread> spreads(traces.samples());
  double count = 0;
  for (const auto& [label, indexes] : members) {
    ColumnMoments moments;
    TraceStream(spread_sample(traces.select(indexes), traces_in_class), std::size_t{8} << 20U, runtime)
        .in_order([&](const Window& window) { moments.add(window.rows, runtime.threads); });
    for (std::size_t i = 0; i < spreads.size(); ++i) {
      Spread& own = spreads[i];
      if (count == 0) own.origin = moments.mean(i);
      const double mean = moments.mean(i) - own.origin;
      own.sum += moments.count() * mean;
      own.squares += moments.count() * mean * mean;
      own.within += moments.count() * moments.variance(i);
    }
    count += moments.count();
  }
  // The variance between the classes over that within them, scaled to be χ² where they do not differ.
  std::vector<double> ratios(spreads.size());
  std::ranges::transform(spreads, ratios.begin(), [&](const Spread& own) {
    return count * (own.squares - own.sum * own.sum / count) / (own.within + 1e-300);
  });
  // Laurent and Massart's bound, which noise passes at about one sample.
  const double freedom = members.size() - 1.0;
  const double surprise = std::log(spreads.size());
  const double chance = freedom + 2 * std::sqrt(freedom * surprise) + 2 * surprise;
  const std::size_t telling = std::ranges::count_if(ratios, [&](double ratio) { return ratio > chance; });

  Instants view{std::vector<std::uint32_t>(spreads.size())};
  std::iota(view.samples.begin(), view.samples.end(), 0);
  const std::size_t kept = std::clamp(telling, fewest_samples, most_samples);
  std::ranges::partial_sort(view.samples, view.samples.begin() + kept, std::greater(),
                            [&](std::uint32_t sample) { return ratios[sample]; });
  view.samples.resize(kept);
  std::ranges::sort(view.samples);
  return view;
}

void Instants::look(const Sight& sight, std::span<float> out) const {
  std::ranges::transform(samples, out.begin(), [&](std::uint32_t sample) { return sight.raw[sample]; });
}

void Instants::attribute(const Sight& /*sight*/, const nn::Sensitivity& sensitivity, std::span<float> relevance) const {
  const std::vector<float> map = nn::class_activation(sensitivity);
  for (std::size_t i = 0; i < std::min(samples.size(), map.size()); ++i) relevance[samples[i]] += map[i];
}

}  // namespace sidelight::guard
