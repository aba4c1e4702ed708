#pragma once

#include <cstddef>
#include <cstdint>

namespace sidelight::nn::cpu {

// Zeroes each value with probability `rate`, and scales the others to keep the mean. Which ones are zeroed depends only
// on `key` and the position, so the backward pass needs no stored mask.
void drop_at_random(const float* in, std::size_t count, double rate, std::uint64_t key, float* out);

}  // namespace sidelight::nn::cpu
