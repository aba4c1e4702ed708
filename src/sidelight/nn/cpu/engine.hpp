#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "sidelight/core/buffer.hpp"
#include "sidelight/nn/cpu/objective.hpp"
#include "sidelight/nn/cpu/stage.hpp"
#include "sidelight/nn/engine.hpp"

namespace sidelight::nn {

// How far back a gradient is followed. The last convolution is the last before any recurrent layer, since those mix all
// positions; in a network with none it is the input, after a first pool of 2.
enum class Depth { input, last_convolution };

// The values at one depth of a network, and a gradient with respect to them. Both are [row][position][channel].
struct Sensitivity {
  std::size_t positions;
  std::span<const float> values;
  std::span<const float> gradient;
};

namespace cpu {

// With every buffer planned once.
class Engine final : public nn::Engine {
 public:
  Engine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options);

  // The memory that an engine for training will take.
  static std::size_t bytes_needed(const Plan& plan, std::size_t batch_size);

  std::span<float> writable_parameters() { return parameters_.span(); }
  std::span<const float> parameters() override { return parameters_.span(); }
  double train(const Inputs& inputs, const Examples& examples, std::span<const double> rates) override;
  void predict(const Inputs& inputs, std::span<float> out) override;
  double gradient(const Inputs& inputs, const Examples& batch, std::span<float> out) override;
  void add_to_average(float share) override;
  void swap_average() override { std::ranges::swap_ranges(average_.span(), parameters_.span()); }

  // The logits of up to one batch, as in prediction. They hold until the next call that takes inputs.
  std::span<const float> logits(const Inputs& inputs);

  // Follows a gradient with respect to the last logits() back through the network. It may be called many times.
  Sensitivity trace_back(std::span<const float> logit_gradient, Depth depth);

 private:
  // A stage with the buffers for its output.
  struct Link {
    std::unique_ptr<Stage> stage;
    std::size_t size = 0;
    std::size_t positions = 0;
    Buffer<float> out;
    Buffer<float> out_gradient;
  };

  void keep_gradients_from(std::size_t first_link);
  void prefetch_some(const Rows& rows);
  Flow flow_through(std::size_t link, std::size_t rows, bool training) const;
  void shift_inputs(std::size_t rows);
  void forward(const Inputs& inputs, const Examples& batch, bool training);
  double learn(const Inputs& inputs, const Examples& batch, const GradientSink& sink);

  EngineOptions options_;
  Objective objective_;
  Buffer<float> parameters_;
  Buffer<float> average_;
  Buffer<float> means_;
  Buffer<float> squares_;
  std::uint64_t steps_ = 0;
  // Rows of the next batch that have not been prefetched.
  std::span<const std::uint32_t> upcoming_;
  bool halve_input_;
  // The most that any stage uses; a small network wakes none.
  int threads_ = 1;
  int input_threads_ = 1;
  // The first link holds the input and has no stage.
  std::vector<Link> links_;
  std::size_t first_learner_ = 0;
  std::size_t last_convolution_ = 0;
};

}  // namespace cpu
}  // namespace sidelight::nn
