#pragma once

#include <vector>

#include "sidelight/testbed/accelerator.hpp"

namespace sidelight::testbed {

enum class Place { beside, top_left, center, bottom_right };

inline constexpr auto place_names = make_names<Place>("place", {{"beside", Place::beside},
                                                                {"top-left", Place::top_left},
                                                                {"center", Place::center},
                                                                {"bottom-right", Place::bottom_right}});

// How a sensor at one place on the die hears the accelerator.
struct Coupling {
  std::array<double, unit_count> unit_weights;
  double gain;
  // The mean of its readings when nothing runs.
  double idle_counts;
  // The time constant of the die's own grid between the two.
  double smoothing_ns;
};

Coupling coupling_at(Place place);

// Turns toggles into the drop in voltage at a sensor, in counts.
class Supply {
 public:
  // `full_load` is the drop, beside the accelerator, when the whole array is busy on random operands.
  Supply(const Coupling& coupling, double full_load);

  // The drop at the end of each clock, until the ringing is over.
  std::vector<float> droop(const Activity& activity) const;

 private:
  std::array<float, unit_count> counts_per_toggle_{};
  std::vector<float> response_;
};

}  // namespace sidelight::testbed
