#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/traces/alignment/fitting.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/standard_rows.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight {
namespace {

using enum TransformKind;

constexpr std::size_t most_products = 10'000'000;
// Principal components come from so many values, or from ten traces for each.
constexpr std::size_t values_for_components = 20'000'000;

void check_fits(const Transform& step, const TraceSet& traces) {
  const bool counts_samples = step.kind == average || step.kind == smooth || step.kind == pca || step.kind == poi;
  std::size_t needed = counts_samples ? step.numbers[0] : 0;
  if (step.kind == TransformKind::align || step.kind == elastic) needed = 32;
  for (const Columns& range : step.ranges) needed = std::max(needed, range.end());
  if (needed > step.samples) {
    throw Error(traces.file(), fmt::format("has {} where {} needs {}; change the transform",
                                           counted(step.samples, "sample"), describe({&step, 1}), with_commas(needed)));
  }
  if (step.kind == products && step.samples_out() > most_products) {
    throw Error(traces.file(),
                fmt::format("would give {} products, past the limit of {}; keep a --window around the leaks, or "
                            "name two as in --transform 'products(100:150,400:450)'",
                            with_commas(step.samples_out()), with_commas(most_products)));
  }
}

void fit_components(Transform& step, const TraceSet& traces, double scale, const Runtime& runtime) {
  const auto count = static_cast<std::size_t>(step.numbers[0]);
  const TraceSet some = spread_sample(traces, std::max(values_for_components / step.samples, 10 * count));
  const Matrix rows = standard_rows(some, {step.mean, std::vector(step.samples, scale)}, runtime);
  // Spare directions make the first ones exact sooner.
  const Matrix basis = principal_components(rows, std::min(2 * count + 20, step.samples), 0, runtime.threads);
  const Matrix within = principal_axes(product(rows, basis, Transpose::second, runtime.threads), runtime.threads);
  step.components = product(within.topRows(std::min<Eigen::Index>(count, within.rows())), basis, Transpose::neither, 1);
}

void fit_step(Transform& step, const TraceSet& traces, const PointChooser& choose, const Runtime& runtime) {
  step.samples = traces.samples();
  check_fits(step, traces);
  if (step.kind == standardise || step.kind == pca || step.kind == square || step.kind == products) {
    TraceStream stream(traces, std::size_t{16} << 20U, runtime);
    const Standardisation fitted = Standardisation::fit(stream, runtime);
    step.mean = fitted.mean();
    if (step.kind == standardise) step.scale = fitted.scale();
    if (step.kind == pca) fit_components(step, traces, quantile(fitted.scale(), 0.75) + 1e-30, runtime);
  } else if (step.kind == poi) {
    step.points = choose(traces, static_cast<std::size_t>(step.numbers[0]));
    std::ranges::sort(step.points);
  } else if (step.kind == TransformKind::align || step.kind == elastic) {
    AlignmentRequest request{step.kind == elastic};
    if (!step.ranges.empty()) request.window = step.ranges.front();
    if (!step.numbers.empty()) request.reach = step.numbers.front();
    FittedAlignment fitted = fit_alignment(traces, request, runtime);
    step.alignment = std::move(fitted.alignment);
    step.effect = fitted.effect;
  }
}

}  // namespace

void fit_transforms(Transforms& transforms, const TraceSet& traces, const PointChooser& choose,
                    const Runtime& runtime) {
  TraceSet current = traces;
  for (Transform& step : transforms) {
    if (step.samples == 0) fit_step(step, current, choose, runtime);
    current = transformed({&step, 1}, current);
  }
}

}  // namespace sidelight
