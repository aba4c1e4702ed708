#include "sidelight/nn/cpu/kernels/gru_cell.hpp"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/gru_cell.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

// e^x within 2e-7, for the gates alone: the argument is clamped where they have long been saturated, which spares the
// library's care for overflow and halves the cost.
HWY_INLINE Vector bounded_exp(Vector x) {
  const Vector power = hn::Mul(hn::Clamp(x, all(-60), all(60)), all(std::numbers::log2e));
  const auto whole = hn::NearestInt(power);
  const Vector rest = hn::Mul(hn::Sub(power, hn::ConvertTo(floats, whole)), all(std::numbers::ln2));
  Vector series = all(1.0F / 720);
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, all(coefficient));
  }
  const hn::RebindToSigned<decltype(floats)> integers;
  return hn::BitCast(floats, hn::Add(hn::BitCast(integers, series), hn::ShiftLeft<23>(whole)));
}

HWY_INLINE Vector logistic(Vector x) { return hn::Div(all(1), hn::Add(all(1), bounded_exp(hn::Neg(x)))); }

void step_forward(const GruStep& step, const float* x, const float* h, float* state) {
  const std::size_t units = step.units;
  const float* previous = step.previous;
  float* kept = step.kept;
  for (std::size_t row = step.rows; row > 0; --row) {
    // Two loops, so that the second's long chain does not wait for the first's.
    for_each_part(2 * units, [=](auto part) SIDELIGHT_INLINE_LAMBDA {
      part.store(logistic(hn::Add(part.load(x), part.load(h))), kept);
    });
    for_each_part(units, [=](auto part) SIDELIGHT_INLINE_LAMBDA {
      const Vector recalled = part.load(h + 2 * units);
      const Vector sum = hn::MulAdd(part.load(kept), recalled, part.load(x + 2 * units));
      const Vector candidate = hn::MulSub(logistic(hn::Add(sum, sum)), all(2), all(1));
      part.store(candidate, kept + 2 * units);
      part.store(recalled, kept + 3 * units);
      part.store(hn::MulAdd(part.load(kept + units), hn::Sub(part.load(previous), candidate), candidate), state);
    });
    x += 3 * units;
    h += 3 * units;
    kept += 4 * units;
    previous += units;
    state += units;
  }
}

void step_backward(const GruStep& step, const float* out_gradient, std::size_t out_stride, float* carried,
                   float* x_gradient, float* h_gradient) {
  const std::size_t units = step.units;
  for (std::size_t row = 0; row < step.rows; ++row) {
    const float* kept = step.kept + row * 4 * units;
    const float* previous = step.previous + row * units;
    const float* from_output = out_gradient + row * out_stride;
    float* state = carried + row * units;
    float* x = x_gradient + row * 3 * units;
    float* h = h_gradient + row * 3 * units;
    for_each_part(units, [=](auto part) SIDELIGHT_INLINE_LAMBDA {
      const Vector reset = part.load(kept);
      const Vector update = part.load(kept + units);
      const Vector candidate = part.load(kept + 2 * units);
      const Vector gradient = hn::Add(part.load(state), part.load(from_output));
      const Vector let_in = hn::NegMulAdd(gradient, update, gradient);
      const Vector of_candidate = hn::Mul(let_in, hn::NegMulAdd(candidate, candidate, all(1)));
      const Vector of_update = hn::Mul(hn::Mul(let_in, update), hn::Sub(part.load(previous), candidate));
      const Vector of_recalled = hn::Mul(of_candidate, reset);
      const Vector of_reset = hn::Mul(hn::Mul(of_recalled, part.load(kept + 3 * units)), hn::Sub(all(1), reset));
      part.store(hn::Mul(gradient, update), state);
      part.store(of_reset, x);
      part.store(of_update, x + units);
      part.store(of_candidate, x + 2 * units);
      part.store(of_reset, h);
      part.store(of_update, h + units);
      part.store(of_recalled, h + 2 * units);
    });
  }
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(step_forward);
HWY_EXPORT(step_backward);

void gru_forward(const GruStep& step, const float* x, const float* h, float* state) {
  HWY_DYNAMIC_DISPATCH(step_forward)(step, x, h, state);
}

void gru_backward(const GruStep& step, const float* out_gradient, std::size_t out_stride, float* carried,
                  float* x_gradient, float* h_gradient) {
  HWY_DYNAMIC_DISPATCH(step_backward)(step, out_gradient, out_stride, carried, x_gradient, h_gradient);
}

}  // namespace sidelight::nn::cpu
#endif
