#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "sidelight/nn/plan.hpp"

namespace sidelight::nn::cpu {

// Only dense weights decay. Small filters keep the activation after them nearly linear, and a masked leak then goes
// unseen; being shared along the trace, they overfit little anyway.
enum class Role { dense_weights, other };

// Takes the gradient of the parameters that start at `first`, as soon as it is known and while it is still in the
// cache. It may change those parameters, and may be called from several threads for different ones.
using GradientSink = std::function<void(float* first, std::span<const float> gradient, Role role)>;

// One batch at one stage. Each array holds the batch's traces one after another.
struct Flow {
  std::size_t rows;
  bool training;
  std::uint64_t step;
  const float* in;
  float* out;
  // The backward pass may overwrite this.
  float* out_gradient;
  // Null where nothing before this stage learns.
  float* in_gradient;
};

// A layer, or a few layers that run as one.
class Stage {
 public:
  Stage() = default;
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  virtual ~Stage() = default;

  virtual void forward(const Flow& flow) = 0;
  // Follows a forward pass of the same flow, any number of times. With an empty sink, only the input's gradient is
  // found.
  virtual void backward(const Flow& flow, const GradientSink& sink) = 0;
};

// What a stage is built from.
struct Setup {
  PlannedLayer layer;
  float* parameters;
  std::size_t max_rows;
  int threads;
  std::uint64_t seed;
  // Null for the first.
  Stage* previous;
  bool frozen;

  // A thread is worth waking for about five microseconds of work. Touching a value costs some 16 multiply-adds.
  int threads_for_products() const { return threads_for(max_rows * layer.fan_in() * layer.output.size()); }
  int threads_for_values() const { return threads_for(max_rows * layer.input.size() * 16); }
  int threads_for(std::size_t multiply_adds) const {
    return std::clamp<std::size_t>(multiply_adds / 500'000, 1, threads);
  }
};

// These five end with `setup.layer.activation`, which for the first four must work in place.
std::unique_ptr<Stage> make_dense(const Setup& setup);
std::unique_ptr<Stage> make_frozen_dense(const Setup& setup);
std::unique_ptr<Stage> make_convolution(const Setup& setup);
std::unique_ptr<Stage> make_convolution_2d(const Setup& setup);
std::unique_ptr<Stage> make_activation(const Setup& setup);
// Ends with an average pool of `setup.layer.window`.
std::unique_ptr<Stage> make_batch_norm(const Setup& setup);
std::unique_ptr<Stage> make_pool(const Setup& setup);
std::unique_ptr<Stage> make_max_pool_2d(const Setup& setup);
std::unique_ptr<Stage> make_layer_norm(const Setup& setup);
std::unique_ptr<Stage> make_bidirectional_gru(const Setup& setup);
std::unique_ptr<Stage> make_crop(const Setup& setup);
std::unique_ptr<Stage> make_dropout(const Setup& setup);

}  // namespace sidelight::nn::cpu
