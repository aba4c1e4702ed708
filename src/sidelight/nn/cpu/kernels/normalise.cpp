#include "sidelight/nn/cpu/kernels/normalise.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/normalise.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

struct Scaling {
  Vector mean;
  Vector factor;

  HWY_INLINE Vector operator()(Vector x) const { return hn::Mul(hn::Sub(x, mean), factor); }
};

HWY_INLINE Vector mean_of_lanes(Vector sums, std::size_t count) { return all(hn::ReduceSum(floats, sums) / count); }

HWY_INLINE Scaling scaling_of(const float* row, std::size_t channels, float epsilon) {
  Vector sum = all(0);
  for_each_part(channels, [&](auto part) SIDELIGHT_INLINE_LAMBDA { sum = hn::Add(sum, part.load(row)); });
  const Vector mean = mean_of_lanes(sum, channels);
  Vector squares = all(0);
  for_each_part(channels, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
    const Vector deviation = hn::Sub(part.load_or(row, mean), mean);
    squares = hn::MulAdd(deviation, deviation, squares);
  });
  return {mean, all(1 / std::sqrt(hn::ReduceSum(floats, squares) / channels + epsilon))};
}

void normalise(const NormalisedRows& rows, float* out) {
  const std::size_t channels = rows.channels;
  const float* gain = rows.parameters;
  for (std::size_t at = 0; at < rows.rows * channels; at += channels) {
    const float* in = rows.in + at;
    const Scaling scaled = scaling_of(in, channels, rows.epsilon);
    for_each_part(channels, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
      part.store(hn::MulAdd(scaled(part.load(in)), part.load(gain), part.load(gain + channels)), out + at);
    });
  }
}

void find_gradient(const NormalisedRows& rows, const float* out_gradient, float* sums, float* in_gradient) {
  const std::size_t channels = rows.channels;
  const float* gain = rows.parameters;
  for (std::size_t at = 0; at < rows.rows * channels; at += channels) {
    const float* in = rows.in + at;
    const Scaling scaled = scaling_of(in, channels, rows.epsilon);
    Vector total = all(0);
    Vector along = all(0);
    for_each_part(channels, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
      const Vector x = scaled(part.load(in));
      const Vector gradient = part.load(out_gradient + at);
      const Vector inner = hn::Mul(gradient, part.load(gain));
      total = hn::Add(total, inner);
      along = hn::MulAdd(inner, x, along);
      part.store(hn::MulAdd(gradient, x, part.load(sums)), sums);
      part.store(hn::Add(gradient, part.load(sums + channels)), sums + channels);
    });
    if (in_gradient == nullptr) continue;
    total = mean_of_lanes(total, channels);
    along = mean_of_lanes(along, channels);
    for_each_part(channels, [&](auto part) SIDELIGHT_INLINE_LAMBDA {
      const Vector centred = hn::MulSub(part.load(out_gradient + at), part.load(gain), total);
      part.store(hn::Mul(hn::NegMulAdd(scaled(part.load(in)), along, centred), scaled.factor), in_gradient + at);
    });
  }
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(normalise);
HWY_EXPORT(find_gradient);

void normalise_rows(const NormalisedRows& rows, float* out) { HWY_DYNAMIC_DISPATCH(normalise)(rows, out); }

void normalised_rows_gradient(const NormalisedRows& rows, const float* out_gradient, float* sums, float* in_gradient) {
  HWY_DYNAMIC_DISPATCH(find_gradient)(rows, out_gradient, sums, in_gradient);
}

}  // namespace sidelight::nn::cpu
#endif
