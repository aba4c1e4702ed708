#pragma once

#include <vector>

#include "sidelight/core/runtime.hpp"
#include "sidelight/nn/inputs.hpp"

namespace sidelight::nn {

// The search for neighbours grows with the square of this.
inline constexpr std::size_t max_smote_traces = 1'000'000;

// Examples that own their arrays.
struct ExampleList {
  std::vector<std::uint32_t> rows;
  std::vector<std::uint8_t> labels;
  std::vector<Blend> blends;

  Examples view() const { return {rows, labels, blends}; }
};

// SMOTE (Chawla et al., 2002): every row, then as many blends as make each class that occurs as large as the largest.
// A blend lies between a random row and one of the five nearest of its class. Only its recipe is stored.
ExampleList smote(const Inputs& inputs, std::span<const std::uint8_t> labels, std::uint64_t seed,
                  const Runtime& runtime);

}  // namespace sidelight::nn
