#pragma once

#include <functional>

#include "sidelight/traces/alignment/alignment.hpp"

namespace sidelight {

enum class TransformKind {
  window,
  average,
  resample,
  lowpass,
  highpass,
  bandpass,
  bandstop,
  smooth,
  scale,
  standardise,
  pca,
  poi,
  // Those from here on are not linear.
  absolute,
  normalise,
  square,
  products,
  align,
  elastic
};

// One step, as the user wrote it and with what it has learned. docs/transforms.md says what each does.
struct Transform {
  TransformKind kind;
  std::vector<double> numbers{};
  std::vector<Columns> ranges{};

  // The length of the traces that it takes; zero until it is fitted.
  std::size_t samples = 0;
  std::vector<double> mean{};
  std::vector<double> scale{};
  Matrix components{};
  // The points of interest, in rising order.
  std::vector<std::uint32_t> points{};
  std::optional<Alignment> alignment{};
  // Not stored.
  AlignmentEffect effect{};

  bool is_linear() const { return kind < TransformKind::absolute; }
  std::size_t samples_out() const;
  // Whether what it has learned suits its settings, as that of a stored one might not.
  bool is_sound() const;
};

using Transforms = std::vector<Transform>;

// From text such as "window(1000:2000) lowpass(0.1) pca(20)". Throws UsageError.
Transforms parse_transforms(std::string_view text);
std::string describe(std::span<const Transform> transforms);
// From "100:200", which ends before 200.
Columns parse_range(std::string_view text);

// Given traces and a count, chooses so many samples.
using PointChooser = std::function<std::vector<std::uint32_t>(const TraceSet& traces, std::size_t count)>;

// Fits each step that is not fitted yet on what the steps before it make of the traces.
void fit_transforms(Transforms& transforms, const TraceSet& traces, const PointChooser& choose, const Runtime& runtime);

// The same rows and fields. The work is done whenever they are read.
TraceSet transformed(std::span<const Transform> transforms, TraceSet traces);

// The samples as recorded that one of the result stands for: two for a product, and none for a principal component.
std::vector<std::size_t> origin_of(std::span<const Transform> transforms, std::size_t sample);

// A sentence on those that are not linear, since they can make a masked leak look like a first-order one. Empty if all
// are.
std::string note_on(std::span<const Transform> transforms);

}  // namespace sidelight
