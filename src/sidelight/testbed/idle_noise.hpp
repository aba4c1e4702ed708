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

 private:
  float normal(std::uint64_t bits) const { return quantiles_[bits % quantile_count]; }
  void model(Random& random, std::size_t stride, float offset, std::span<float> levels) const;
  void replay(Random& random, std::size_t stride, float offset, std::span<float> levels) const;

  static constexpr std::size_t quantile_count = 4096;

  std::vector<float> quantiles_;
  // One cycle of everything that repeats.
  std::vector<float> cycle_;
  std::vector<float> recorded_;
};

}  // namespace sidelight::testbed
