// Helpers for kernels. Highway includes this once for each instruction set, so it has a guard that toggles.
#if defined(SIDELIGHT_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SIDELIGHT_VECTORS_INL
#undef SIDELIGHT_VECTORS_INL
#else
#define SIDELIGHT_VECTORS_INL
#endif

#include <hwy/highway.h>

#include <cstddef>

// For a lambda whose captured vectors must stay in registers.
#undef SIDELIGHT_INLINE_LAMBDA
#define SIDELIGHT_INLINE_LAMBDA HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
inline constexpr hn::ScalableTag<float> floats;
inline constexpr std::size_t lanes = hn::MaxLanes(floats);
using Vector = hn::Vec<decltype(floats)>;

HWY_INLINE Vector all(float value) { return hn::Set(floats, value); }

// Both kinds of part load and store one vector's worth of an array, from position `at`.
struct WholePart {
  std::size_t at;

  HWY_INLINE Vector load(const float* from) const { return hn::LoadU(floats, from + at); }
  HWY_INLINE Vector load_or(const float* from, Vector /*missing*/) const { return load(from); }
  HWY_INLINE void store(Vector value, float* to) const { hn::StoreU(value, floats, to + at); }
};

struct LastPart {
  std::size_t at;
  std::size_t count;

  HWY_INLINE Vector load(const float* from) const { return hn::LoadN(floats, from + at, count); }
  HWY_INLINE Vector load_or(const float* from, Vector missing) const {
    return hn::LoadNOr(missing, floats, from + at, count);
  }
  HWY_INLINE void store(Vector value, float* to) const { hn::StoreN(value, floats, to + at, count); }
};

// Calls body(part) for each part of an array of `count` floats.
template <typename Body>
HWY_INLINE void for_each_part(std::size_t count, Body body) {
  std::size_t at = 0;
  for (; at + lanes <= count; at += lanes) body(WholePart{at});
  if (at < count) body(LastPart{at, count - at});
}

}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
