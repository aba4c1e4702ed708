#pragma once

#include <optional>

#include "sidelight/core/runtime.hpp"
#include "sidelight/numeric/fourier.hpp"
#include "sidelight/traces/trace_set.hpp"

namespace sidelight::guard {

// One victim's mean trace, as a matched filter. An accelerator runs the same schedule whatever its input, so the filter
// finds the inference in a free-running capture to the clock, and tells this victim's traces from others.
struct Template {
  static constexpr std::size_t bands = 1024;
  static constexpr float beyond_noise = 8;

  // The template's conjugate over the traces' power at each frequency, which silences hums and whatever else varies.
  // Scaled so that its output on noise has a deviation of about 1.
  Spectrum filter;
  // How far to either side the inference is looked for.
  std::size_t reach;
  // A trace of this victim matches at least so well.
  float least_match;
  // The traces' mean timbre.
  std::vector<float> timbre;

  // Whether noise never matches so well, even in hours of readings.
  bool is_sure() const { return least_match >= beyond_noise; }
  // A sure one still finds its victim at this strength, through a sensor that hears less.
  float faintest_match() const { return std::max(least_match / 4, 0.75F * beyond_noise); }

  struct Match {
    std::ptrdiff_t shift;
    float strength;
  };
  // Of a trace without its ripple.
  Match find(const Spectrum& trace, Fourier& fourier) const;

  // Makes every trace seem to lie so many samples later.
  void move(std::ptrdiff_t samples);

  // Absent if the traces have too little in common to be aligned.
  static std::optional<Template> fit(const TraceSet& traces, std::size_t ripple, const Runtime& runtime);
};

// The best of some strengths, of which the first is at `first_shift`.
Template::Match peak_of(std::span<const float> strengths, std::ptrdiff_t first_shift);

// The log of the power in each of some bands, by which the likely victims are picked without trying every filter.
std::vector<float> timbre_of(const Spectrum& trace);

}  // namespace sidelight::guard
