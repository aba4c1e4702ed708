#pragma once

#include "feed.hpp"
#include "layers.hpp"
#include "objective.hpp"

namespace sidelight::nn::torch {

// A step finds its rows and its rate on the device, by a cursor that it moves on itself. So the steps of one call wait
// for nothing from the host, and each is the same list of kernels.
class Engine final : public nn::Engine {
 public:
  Engine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options, at::Device device);

  std::span<const float> parameters() override;
  double train(const Inputs& inputs, const Examples& examples, std::span<const double> rates) override;
  void predict(const Inputs& inputs, std::span<float> out) override;
  double gradient(const Inputs& inputs, const Examples& batch, std::span<float> out) override;
  void add_to_average(float share) override;
  void swap_average() override;

 private:
  // Those pieces that decay, or the others, with Adam's moments.
  struct Group {
    std::vector<std::size_t> pieces;
    std::vector<at::Tensor> values, means, squares;
  };

  void take(const Inputs& inputs, const Examples& examples, std::span<const double> rates);
  void upload(const at::Tensor& from, at::Tensor& to);
  // Of the batch at the cursor. Adds its loss to the sum.
  std::vector<at::Tensor> find_gradients(std::int64_t rows);
  void step(std::int64_t rows);

  EngineOptions options_;
  at::Device device_;
  std::int64_t most_shift_;
  bool replays_;
  at::Tensor parameters_;
  at::Tensor on_host_;
  at::Tensor average_;
  Layers layers_;
  Objective objective_;
  Feed feed_;
  at::Generator generator_;
  std::array<Group, 2> groups_;
  std::uint64_t steps_ = 0;
  // On the device: the steps so far, those of this call, and their summed loss.
  at::Tensor step_count_, cursor_, loss_;
  // For each example of this call: its row, label, partner and shift; its partner's share; and each step's rate.
  at::Tensor examples_, shares_, rates_;
  bool blends_ = false;
  std::size_t whole_steps_ = 0;
  std::function<void()> replay_;
};

}  // namespace sidelight::nn::torch
