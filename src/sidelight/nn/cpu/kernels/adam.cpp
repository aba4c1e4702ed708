#include "sidelight/nn/cpu/kernels/adam.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/adam.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

void update(AdamStep step, std::span<const float> gradients, float* parameters, float* means, float* squares) {
  for_each_part(gradients.size(), [=](auto part) HWY_ATTR {
    const Vector gradient = part.load(gradients.data());
    Vector mean = part.load(means);
    Vector square = part.load(squares);
    const Vector parameter = part.load(parameters);
    mean = hn::MulAdd(hn::Sub(gradient, mean), all(step.mean_share), mean);
    square = hn::MulAdd(hn::MulSub(gradient, gradient, square), all(step.square_share), square);
    // A root and a division would queue for the same unit, so the division is an estimate and one Newton step.
    const Vector size = hn::Add(hn::Sqrt(square), all(step.epsilon));
    const Vector estimate = hn::ApproximateReciprocal(size);
    const Vector direction = hn::Mul(hn::Mul(mean, estimate), hn::NegMulAdd(size, estimate, all(2)));
    part.store(mean, means);
    part.store(square, squares);
    part.store(hn::NegMulAdd(direction, all(step.size), hn::Mul(parameter, all(step.kept))), parameters);
  });
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(update);

AdamStep::AdamStep(const Optimiser& optimiser, double rate, std::uint64_t step)
    : mean_share(1 - optimiser.beta1), square_share(1 - optimiser.beta2), kept(1 - rate * optimiser.weight_decay) {
  const double root_correction = std::sqrt(1 - std::pow(optimiser.beta2, step));
  size = rate * root_correction / (1 - std::pow(optimiser.beta1, step));
  epsilon = optimiser.epsilon * root_correction;
}

void AdamStep::apply(std::span<const float> gradient, bool decay, float* parameters, float* means,
                     float* squares) const {
  AdamStep step = *this;
  if (!decay) step.kept = 1;
  HWY_DYNAMIC_DISPATCH(update)(step, gradient, parameters, means, squares);
}

}  // namespace sidelight::nn::cpu
#endif
