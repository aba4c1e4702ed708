#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "sidelight/core/runtime.hpp"
#include "sidelight/nn/loss.hpp"
#include "sidelight/nn/optimiser.hpp"
#include "sidelight/nn/plan.hpp"
#include "sidelight/traces/standardisation.hpp"

namespace sidelight::nn {

struct TrainingOptions {
  std::size_t epochs = 50;
  std::size_t batch_size = 50;
  // The peak, under a schedule. If absent, it follows from the size of the network.
  std::optional<double> learning_rate{};
  Schedule schedule = Schedule::constant;
  // Zero for Adam. If absent, it follows from the number of traces.
  std::optional<double> weight_decay{};
  // Whether an epoch's network is the mean of the weights over that epoch, which is less noisy than the last of them.
  bool average_weights = true;
  std::uint64_t seed = 0;
  Loss loss = Loss::cross_entropy;
  Balance balance = Balance::none;
  // Each training trace moves by up to so many samples either way, afresh in every epoch.
  std::size_t most_shift = 0;
  // Training stops after so many epochs without a better validation loss.
  std::size_t patience = SIZE_MAX;

  // Whether a network learns as if every class were as common as the others.
  bool ignores_prior() const { return balance != Balance::none || is_cer(loss); }
  // Throws UsageError for options that contradict each other.
  void check() const;
  // The same, with every choice made.
  TrainingOptions resolved(const Plan& plan, std::size_t training_traces) const;
};

// Means over traces, in nats; CER has no unit. Balance leaves a validation cross entropy as it is.
struct Epoch {
  double training_loss = 0;
  double validation_loss = 0;
  // Equation 7 of Ito et al., over the validation traces.
  double kl_divergence = 0;
};

// Traces to learn from, and others by which to choose the epoch.
struct TrainingData {
  TraceStream training;
  TraceStream validation;
  Standardisation standardisation;
};

// One thing to learn from the traces.
struct Task {
  std::vector<std::uint8_t> training_labels;
  std::vector<std::uint8_t> validation_labels;
  // The share of each class by nature, to which the KL divergence refers.
  std::vector<double> natural_prior;
  // Tells apart the random weights of tasks under one seed.
  std::uint64_t stream = 0;
  // A network whose validation loss is still above this after so many epochs is given up.
  double loss_to_beat = HUGE_VAL;
  std::size_t probation = 0;
  // Called with the epoch, counting from 1, and its network.
  std::function<void(std::size_t epoch, std::span<const float> parameters)> after_epoch{};
  // In place of random ones, to go on with a network that has learned already.
  std::vector<float> initial_parameters{};
};

// The loss stopped being a number.
class Diverged : public Error {
 public:
  using Error::Error;
};

struct TrainedNetwork {
  // As they were after the best epoch.
  std::vector<float> parameters;
  std::vector<Epoch> history;
  // Counts from 1.
  std::size_t best_epoch = 0;
};

// Trains one network for each task, and keeps of each the epoch with the lowest validation loss. Tasks share each pass
// over the traces, and run side by side where there are enough of them to fill the threads.
std::vector<TrainedNetwork> train(const Plan& plan, TrainingData& data, std::span<const Task> tasks,
                                  const TrainingOptions& options, const Runtime& runtime,
                                  std::string_view stage = "Training");

}  // namespace sidelight::nn
