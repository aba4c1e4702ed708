#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "sidelight/core/random.hpp"
#include "sidelight/testbed/delay_line.hpp"

namespace sidelight::testbed {

// A real sensor's sums, one on each line of a text file.
std::vector<double> read_idle_readings(const std::filesystem::path& path);

// What the supply does while the accelerator is idle, as levels about its mean.
class IdleNoise {
 public:
  // A model of a ZC706 or, given real readings, the levels at which `sensor` would give those.
  IdleNoise(std::span<const double> readings, const DelayLines& sensor);

  // One capture's levels, at every `stride`th clock. Its offset drifts from that of other captures.
  void generate(Random& random, std::size_t stride, std::span<float> levels) const;

  // Levels without a break, over any number of calls. The noise and the generator must outlive it.
  class Flow {
   public:
    Flow(const IdleNoise& noise, Random& random, std::size_t stride);
    void next(float offset, std::span<float> levels);

   private:
    // A first-order autoregression.
    struct Wander {
      float kept = 0, fresh = 0, value = 0;

      float next(float normal) { return value = kept * value + fresh * normal; }
    };

    Wander start(double deviation, double clocks);
    void model(float offset, std::span<float> levels);
    void replay(float offset, std::span<float> levels);

    const IdleNoise& noise_;
    Random& random_;
    std::size_t stride_;
    Wander quick_, lasting_;
    // In the cycle, or in the record and its present stretch.
    std::size_t at_ = 0;
    std::size_t end_ = 0;
  };

  // Normal, as the offsets of captures are.
  float draw_offset(Random& random) const;

 private:
  float normal(std::uint64_t bits) const { return quantiles_[bits % quantile_count]; }

  static constexpr std::size_t quantile_count = 4096;

  std::vector<float> quantiles_;
  // One cycle of everything that repeats.
  std::vector<float> cycle_;
  std::vector<float> recorded_;
};

}  // namespace sidelight::testbed
