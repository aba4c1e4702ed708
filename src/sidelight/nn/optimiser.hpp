#pragma once

#include "sidelight/core/names.hpp"

namespace sidelight::nn {

// Adam or, with a weight decay, AdamW. Only the weights of dense layers decay.
struct Optimiser {
  double weight_decay = 0;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

enum class Schedule { constant, one_cycle };

inline constexpr auto schedule_names =
    make_names<Schedule>("schedule", {{"constant", Schedule::constant}, {"one-cycle", Schedule::one_cycle}});

// The learning rate, as a share of its peak, when a share `done` of training is over. The cycle is that of Wouters et
// al.: from a tenth up to the peak over 40% of the steps, back over the next 40%, then down to a thousandth.
constexpr double rate_factor(Schedule schedule, double done) {
  if (schedule == Schedule::constant) return 1;
  if (done < 0.4) return 0.1 + 0.9 * done / 0.4;
  if (done < 0.8) return 1 - 0.9 * (done - 0.4) / 0.4;
  return 0.1 - 0.099 * (done - 0.8) / 0.2;
}

}  // namespace sidelight::nn
