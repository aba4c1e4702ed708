#include "sidelight/numeric/logarithms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/numeric/logarithms.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::HWY_NAMESPACE {
namespace {

void scale_and_offset(std::span<float> logs, float scale, float offset) {
  for_each_part(logs.size(), [&](auto part) HWY_ATTR {
    const Vector given = part.load(logs.data());
    const Vector moved = hn::Log(floats, hn::MulAdd(all(scale), hn::Exp(floats, given), all(offset)));
    part.store(hn::IfThenElse(hn::IsNaN(given), given, moved), logs.data());
  });
}

}  // namespace
}  // namespace sidelight::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight {

HWY_EXPORT(scale_and_offset);

void scale_and_offset_logs(std::span<float> logs, float scale, float offset) {
  HWY_DYNAMIC_DISPATCH(scale_and_offset)(logs, scale, offset);
}

}  // namespace sidelight
#endif
