#include "sidelight/nn/cpu/kernels/channels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/channels.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

void scale(const float* in, std::size_t rows, std::size_t channels, const float* centre, const float* gain,
           const float* shift, float* out) {
  for_each_part(channels, [=](auto part) HWY_ATTR {
    const Vector middle = part.load(centre);
    const Vector factor = part.load(gain);
    const Vector offset = part.load(shift);
    for (std::size_t at = 0; at < rows * channels; at += channels) {
      part.store(hn::MulAdd(hn::Sub(part.load(in + at), middle), factor, offset), out + at);
    }
  });
}

void add_weighted(const float* weights, const float* values, std::size_t rows, std::size_t channels,
                  const float* centre, float* sums) {
  for_each_part(channels, [=](auto part) HWY_ATTR {
    const Vector middle = part.load(centre);
    Vector sum = part.load(sums);
    for (std::size_t at = 0; at < rows * channels; at += channels) {
      sum = hn::MulAdd(part.load(weights + at), hn::Sub(part.load(values + at), middle), sum);
    }
    part.store(sum, sums);
  });
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(scale);
HWY_EXPORT(add_weighted);

void scale_channels(const float* in, std::size_t rows, std::size_t channels, const float* centre, const float* gain,
                    const float* shift, float* out) {
  HWY_DYNAMIC_DISPATCH(scale)(in, rows, channels, centre, gain, shift, out);
}

void add_weighted_rows(const float* weights, const float* values, std::size_t rows, std::size_t channels,
                       const float* centre, float* sums) {
  HWY_DYNAMIC_DISPATCH(add_weighted)(weights, values, rows, channels, centre, sums);
}

}  // namespace sidelight::nn::cpu
#endif
