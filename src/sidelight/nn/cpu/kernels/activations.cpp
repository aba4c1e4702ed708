#include "sidelight/nn/cpu/kernels/activations.hpp"

#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/activations.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

// Klambauer et al. (2017): the values for which zero mean and unit variance pass through a layer unchanged.
constexpr float selu_scale = 1.0507009873554805F;
constexpr float selu_alpha = 1.6732632423543772F;

HWY_INLINE Vector if_positive(Vector x, Vector yes, Vector no) { return hn::IfThenElse(hn::Gt(x, all(0)), yes, no); }

HWY_INLINE Vector exponential_linear(Vector x, float scale, float alpha) {
  const Vector floor = all(scale * alpha);
  return if_positive(x, hn::Mul(x, all(scale)), hn::MulSub(hn::Exp(floats, x), floor, floor));
}

HWY_INLINE Vector sigmoid(Vector x) {
  const Vector small = hn::Exp(floats, hn::Neg(hn::Abs(x)));
  return hn::Div(if_positive(x, all(1), small), hn::Add(all(1), small));
}

HWY_INLINE Vector normal_density(Vector x) {
  return hn::Mul(hn::Exp(floats, hn::Mul(hn::Mul(x, x), all(-0.5F))),
                 all(std::numbers::inv_sqrtpi / std::numbers::sqrt2));
}

// Abramowitz and Stegun, formula 26.2.17; the error is below 7.5e-8.
HWY_INLINE Vector normal_distribution(Vector x) {
  const Vector t = hn::Div(all(1), hn::MulAdd(hn::Abs(x), all(0.2316419F), all(1)));
  Vector series = all(1.330274429F);
  for (const float coefficient : {-1.821255978F, 1.781477937F, -0.356563782F, 0.319381530F}) {
    series = hn::MulAdd(series, t, all(coefficient));
  }
  const Vector tail = hn::Mul(normal_density(x), hn::Mul(series, t));
  return if_positive(x, hn::Sub(all(1), tail), tail);
}

void activate_all(Activation activation, const float* in, std::size_t count, float* out) {
  const auto map = [=](auto function) HWY_ATTR {
    for_each_part(count, [=](auto part) HWY_ATTR { part.store(function(part.load(in)), out); });
  };
  switch (activation) {
    case Activation::none:
    case Activation::leaky_relu: return;
    case Activation::relu: return map([](Vector x) HWY_ATTR { return hn::ZeroIfNegative(x); });
    case Activation::elu: return map([](Vector x) HWY_ATTR { return exponential_linear(x, 1, 1); });
    case Activation::selu: return map([](Vector x) HWY_ATTR { return exponential_linear(x, selu_scale, selu_alpha); });
    case Activation::gelu: return map([](Vector x) HWY_ATTR { return hn::Mul(x, normal_distribution(x)); });
    case Activation::silu: return map([](Vector x) HWY_ATTR { return hn::Mul(x, sigmoid(x)); });
    case Activation::tanh: return map([](Vector x) HWY_ATTR { return hn::Tanh(floats, x); });
    case Activation::sigmoid: return map([](Vector x) HWY_ATTR { return sigmoid(x); });
  }
}

void apply_slopes(Activation activation, const float* values, const float* out_gradient, std::size_t count,
                  float* in_gradient) {
  const auto times = [=](auto slope) HWY_ATTR {
    for_each_part(count, [=](auto part) HWY_ATTR {
      part.store(hn::Mul(part.load(out_gradient), slope(part.load(values))), in_gradient);
    });
  };
  switch (activation) {
    case Activation::none:
    case Activation::leaky_relu: return;
    case Activation::relu: return times([](Vector y) HWY_ATTR { return if_positive(y, all(1), all(0)); });
    case Activation::elu: return times([](Vector y) HWY_ATTR { return if_positive(y, all(1), hn::Add(y, all(1))); });
    case Activation::selu:
      return times([](Vector y)
                       HWY_ATTR { return if_positive(y, all(selu_scale), hn::Add(y, all(selu_scale * selu_alpha))); });
    case Activation::gelu:
      return times([](Vector x) HWY_ATTR { return hn::MulAdd(x, normal_density(x), normal_distribution(x)); });
    case Activation::silu:
      return times([](Vector x) HWY_ATTR {
        const Vector s = sigmoid(x);
        return hn::MulAdd(x, hn::NegMulAdd(s, s, s), s);
      });
    case Activation::tanh: return times([](Vector y) HWY_ATTR { return hn::NegMulAdd(y, y, all(1)); });
    case Activation::sigmoid: return times([](Vector y) HWY_ATTR { return hn::NegMulAdd(y, y, y); });
  }
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(activate_all);
HWY_EXPORT(apply_slopes);

void activate(Activation activation, const float* in, std::size_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(activate_all)(activation, in, count, out);
}

void apply_slope(Activation activation, const float* values, const float* out_gradient, std::size_t count,
                 float* in_gradient) {
  HWY_DYNAMIC_DISPATCH(apply_slopes)(activation, values, out_gradient, count, in_gradient);
}

}  // namespace sidelight::nn::cpu
#endif
