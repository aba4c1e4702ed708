#pragma once

#include <cstdint>
#include <span>

#include "sidelight/traces/standardisation.hpp"

namespace sidelight::nn {

// Traces in their stored type, and how to turn them into a network's input.
struct Inputs {
  Rows rows;
  const Standardisation& standardisation;
  // The window that the rows are part of, if any.
  const Window* window = nullptr;
};

// A point on the line from an example's row to another row.
struct Blend {
  std::uint32_t partner;
  float share;
};

// Some of the inputs, in the order in which to use them, each with its class.
struct Examples {
  std::span<const std::uint32_t> rows;
  std::span<const std::uint8_t> labels{};
  // One for each row, or none.
  std::span<const Blend> blends{};

  Examples slice(std::size_t first, std::size_t count) const {
    const auto part = [&](auto all) { return all.empty() ? all : all.subspan(first, count); };
    return {part(rows), part(labels), part(blends)};
  }
};

// Writes the examples one after another, standardised, blended and perhaps halved.
void gather(const Inputs& inputs, const Examples& examples, bool halve, float* out);

}  // namespace sidelight::nn
