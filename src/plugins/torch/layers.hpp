#pragma once

#include <ATen/core/Generator.h>
#include <ATen/core/Tensor.h>

#include <vector>

#include "sidelight/nn/plan.hpp"

namespace sidelight::nn::torch {

// A stretch of a network's parameters that learns.
struct Piece {
  std::int64_t first;
  // Flat, and a leaf for autograd.
  at::Tensor values;
  bool decays;
};

// A plan as LibTorch's operations, on parameters that stay in the plan's order in one tensor.
class Layers {
 public:
  Layers(const Plan& plan, at::Tensor parameters);

  const std::vector<Piece>& pieces() const { return pieces_; }

  // From standardised traces, as [row][sample]. In training, dropout draws from `generator`, and each row moves by its
  // shift if those are defined.
  at::Tensor logits(at::Tensor values, bool training, const at::Tensor& shifts, const at::Generator& generator) const;

 private:
  at::Tensor apply(std::size_t place, const at::Tensor& in, bool training, const at::Generator& generator) const;

  Plan plan_;
  at::Tensor parameters_;
  std::vector<Piece> pieces_;
  // Those of each layer.
  std::vector<std::vector<at::Tensor>> by_layer_;
};

}  // namespace sidelight::nn::torch
