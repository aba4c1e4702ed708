#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "sidelight/core/runtime.hpp"
#include "sidelight/nn/optimiser.hpp"
#include "sidelight/nn/plan.hpp"
#include "sidelight/traces/standardisation.hpp"

namespace sidelight::nn {

struct TrainingOptions {
  std::size_t epochs = 50;
  std::size_t batch_size = 50;
  // The peak, under a schedule.
  double learning_rate = 5e-3;
  Schedule schedule = Schedule::constant;
  Optimiser optimiser{};
  std::uint64_t seed = 0;
};

// Losses and the divergence are means over traces, in nats.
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
                                  const TrainingOptions& options, const Runtime& runtime, std::string_view stage = "Training");

}  // namespace sidelight::nn
