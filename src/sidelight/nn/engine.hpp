#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "sidelight/nn/inputs.hpp"
#include "sidelight/nn/loss.hpp"
#include "sidelight/nn/optimiser.hpp"
#include "sidelight/nn/plan.hpp"

namespace sidelight::nn {

struct EngineOptions {
  std::size_t batch_size = 50;
  int threads = 1;
  std::uint64_t seed = 0;
  Optimiser optimiser{};
  Loss loss = Loss::cross_entropy;
  // Empty for none.
  std::vector<float> class_weights{};
  // In training, each example moves by up to so many positions either way.
  std::size_t most_shift = 0;
  // A promise that only predict() will be called, for which the weights may be laid out otherwise.
  bool frozen = false;
};

// Runs one network. Whole steps cross this interface, so that an engine can fuse them. One thread at a time may call
// it.
class Engine {
 public:
  virtual ~Engine() = default;

  // In the plan's order. They hold until the next call.
  virtual std::span<const float> parameters() = 0;

  // Takes a step at each rate, on one batch of the examples after another. Returns their summed loss.
  virtual double train(const Inputs& inputs, const Examples& examples, std::span<const double> rates) = 0;

  // Writes the log-probabilities of every row, as [row][class].
  virtual void predict(const Inputs& inputs, std::span<float> out) = 0;

  // The mean loss of one batch as in training, and its gradient. No step is taken.
  virtual double gradient(const Inputs& inputs, const Examples& batch, std::span<float> out) = 0;

  // An engine keeps an average of its parameters. The first moves it this share of the way to them, and the second
  // has the two change places.
  virtual void add_to_average(float share) = 0;
  virtual void swap_average() = 0;

 protected:
  Engine() = default;
  Engine(const Engine&) = default;
  Engine(Engine&&) = default;
  Engine& operator=(const Engine&) = default;
  Engine& operator=(Engine&&) = default;
};

// Throws unless networks can run on the device, which is named as in `Runtime`.
void check_device(const std::string& device);

std::unique_ptr<Engine> make_engine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options,
                                    const std::string& device);

}  // namespace sidelight::nn
