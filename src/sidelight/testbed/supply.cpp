#include "sidelight/testbed/supply.hpp"

#include <numeric>

#include "sidelight/core/random.hpp"

namespace sidelight::testbed {
namespace {

// The regulator feeds the die's capacitance through a resistance and an inductance. These values ring at 7 MHz and fall
// to a twentieth in 0.4 µs, as measured on two Basys 3 boards.
constexpr double resistance = 15e-3;
constexpr double inductance = 1e-9;
constexpr double capacitance = 500e-9;
constexpr double clock_period = 100e-9;
constexpr std::size_t response_clocks = 16;

// The drop at the end of each clock after a current that lasts for one. A steady current gives a drop of 1.
std::vector<float> pulse_response(double smoothing) {
  constexpr std::size_t steps = 4000;
  constexpr double step = clock_period / steps;
  double supplied = 0;
  double drop = 0;
  double at_sensor = 0;
  std::vector<float> response;
  while (response.size() < response_clocks) {
    const double drawn = response.empty() ? 1 / resistance : 0;
    for (std::size_t i = 0; i < steps; ++i) {
      drop += (drawn - supplied) * step / capacitance;
      supplied += (drop - resistance * supplied) * step / inductance;
      at_sensor += (drop - at_sensor) * step / smoothing;
    }
    response.push_back(at_sensor);
  }
  return response;
}

// The mean toggles in a clock while a convolution with random operands fills the array.
double full_load_toggles() {
  IntegerLayer layer{IntegerLayer::Kind::convolution, {18, 64, 18}, {16, 8, 16}, 3, 3};
  Random random(0, Stream::board);
  Activations input(layer.input.size());
  layer.weights.resize(layer.output.channels * layer.taps() * layer.input.channels);
  layer.offsets.resize(layer.output.channels);
  std::ranges::generate(input, std::ref(random));
  std::ranges::generate(layer.weights, std::ref(random));
  Activity activity;
  run_layer(layer, input, activity);
  double toggles = 0;
  std::size_t clocks = 0;
  for (std::size_t t = 0; t < activity.clocks(); ++t) {
    if (activity.toggles[multipliers][t] == 0) continue;
    ++clocks;
    for (const std::vector<std::uint16_t>& unit : activity.toggles) toggles += unit[t];
  }
  return toggles / clocks;
}

}  // namespace

// Assumptions. Beside the accelerator every toggle counts the same; elsewhere the nearest unit counts most, and the
// signal is weaker and slower.
Coupling coupling_at(Place place) {
  switch (place) {
    case Place::top_left: return {{0.7, 0.9, 1.6, 1.1}, 0.5, 124, 120};
    case Place::center: return {{1.1, 0.7, 0.8, 1.4}, 0.7, 112, 80};
    case Place::bottom_right: return {{0.9, 1.4, 0.6, 0.8}, 0.85, 121, 55};
    case Place::beside: break;
  }
  return {{1, 1, 1, 1}, 1, 118.7, 40};
}

Supply::Supply(const Coupling& coupling, double full_load) : response_(pulse_response(coupling.smoothing_ns * 1e-9)) {
  const double per_toggle = coupling.gain * full_load / full_load_toggles();
  std::ranges::transform(coupling.unit_weights, counts_per_toggle_.begin(),
                         [&](double weight) { return weight * per_toggle; });
}

std::vector<float> Supply::droop(const Activity& activity) const {
  constexpr std::size_t margin = response_clocks - 1;
  std::vector<float> load(activity.clocks() + 2 * margin);
  for (std::size_t unit = 0; unit < unit_count; ++unit) {
    const float weight = counts_per_toggle_.at(unit);
    const std::vector<std::uint16_t>& toggles = activity.toggles.at(unit);
    for (std::size_t t = 0; t < toggles.size(); ++t) load[margin + t] += weight * toggles[t];
  }
  std::array<float, response_clocks> response{};
  std::ranges::copy(response_, response.begin());
  std::vector<float> drops(activity.clocks() + margin);
  for (std::size_t t = 0; t < drops.size(); ++t) {
    float drop = 0;
    for (std::size_t age = 0; age < response_clocks; ++age) drop += response[age] * load[margin + t - age];
    drops[t] = drop;
  }
  return drops;
}

}  // namespace sidelight::testbed
