#pragma once

#include "sidelight/guard/views/sight.hpp"

namespace sidelight::guard {

// How an aligned trace differs from its victim's mean trace, at full resolution, along the directions in which that
// victim's traces differ most. The first layer reads each pixel dozens of times, and these directions add those up.
struct Residual {
  struct Projection {
    // Places in the template, in rising order.
    std::vector<std::uint32_t> samples;
    std::vector<float> mean;
    // [component][sample], each in units of its step. Bytes are as good as floats here, and are read four times as
    // fast.
    std::vector<std::int8_t> components;
    std::vector<float> steps;

    std::size_t size() const { return steps.size(); }
  };

  // Of the samples that vary most.
  Projection whole;
  // Of the first that vary at all, or empty. A short first layer says most, and would be lost among long later ones.
  Projection early;

  // Calls task(index, sight) for each of `count` aligned traces, from any thread.
  using Source = std::function<void(const std::function<void(std::size_t, const Sight&)>& task)>;
  static Residual fit(const Source& traces, std::size_t count, std::size_t length, std::uint64_t seed, int threads);
  // More traces than this add little to the directions.
  static constexpr std::size_t most_traces = 2048;

  nn::Shape shape() const { return {1, whole.size() + early.size()}; }
  void look(const Sight& sight, std::span<float> out) const;
  void attribute(const Sight& sight, const nn::Sensitivity& sensitivity, std::span<float> relevance) const;
};

}  // namespace sidelight::guard
