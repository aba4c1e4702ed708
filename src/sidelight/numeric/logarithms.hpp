#pragma once

#include <span>

namespace sidelight {

// Takes each log p to log(scale × p + offset), for p up to 1 and a positive offset. NaN stays NaN.
void scale_and_offset_logs(std::span<float> logs, float scale, float offset);

}  // namespace sidelight
