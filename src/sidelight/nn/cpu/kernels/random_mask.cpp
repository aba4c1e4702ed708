#include "sidelight/nn/cpu/kernels/random_mask.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/random_mask.cpp"
#include <hwy/foreach_target.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

void drop(const float* in, std::size_t count, double rate, std::uint64_t key, float* out) {
  constexpr hn::RebindToUnsigned<decltype(floats)> words;
  const auto word = [&](std::uint64_t value) HWY_ATTR { return hn::Set(words, static_cast<std::uint32_t>(value)); };
  const auto threshold = word(static_cast<std::uint64_t>(rate * 0x1p32));
  const Vector gain = all(1 / (1 - rate));
  for_each_part(count, [&](auto part) HWY_ATTR {
    // MurmurHash3's finaliser, with half of the key before each multiplication.
    auto bits = hn::Iota(words, static_cast<std::uint32_t>(part.at + key));
    bits = hn::Mul(hn::Xor(bits, hn::ShiftRight<16>(bits)), word(0x85EBCA6BU));
    bits = hn::Mul(hn::Xor3(bits, hn::ShiftRight<13>(bits), word(key >> 32U)), word(0xC2B2AE35U));
    part.store(hn::IfThenZeroElse(hn::RebindMask(floats, hn::Lt(bits, threshold)), hn::Mul(part.load(in), gain)), out);
  });
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(drop);

void drop_at_random(const float* in, std::size_t count, double rate, std::uint64_t key, float* out) {
  HWY_DYNAMIC_DISPATCH(drop)(in, count, rate, key, out);
}

}  // namespace sidelight::nn::cpu
#endif
