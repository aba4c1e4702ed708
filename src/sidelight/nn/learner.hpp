#pragma once

#include <span>
#include <vector>

#include "sidelight/nn/cpu/objective.hpp"
#include "sidelight/nn/engine.hpp"
#include "sidelight/nn/smote.hpp"
#include "sidelight/nn/training.hpp"

namespace sidelight::nn {

// What the tasks of one call to train() have in common.
struct Course {
  const Plan& plan;
  TrainingData& data;
  const TrainingOptions& options;
  const Runtime& runtime;
  std::string_view stage;
  std::size_t total_rows;
  std::atomic<std::size_t> rows_done = 0;
};

// One task's network as it learns. Each epoch calls learn() on every window, then begin_validation(), validate() on
// every window, and end_epoch().
class Learner {
 public:
  Learner(Course& course, const Task& task, int threads);

  // Under SMOTE the window holds every trace, and the learner draws an order of its own.
  void learn(const Window& window, std::span<const std::uint32_t> order);
  // The averaged weights stand in for the engine's own from here to the end of the epoch.
  void begin_validation() { swap_average(); }
  void validate(const Window& window);
  void end_epoch();

  bool has_stopped() const { return stopped_; }
  TrainedNetwork finish() { return std::move(result_); }

 private:
  ExampleList examples_in(const Window& window, std::span<const std::uint32_t> order);
  std::size_t rows_in_epoch() const;
  void take_steps(const Window& window, const Examples& examples);
  void swap_average();
  Epoch take_means();

  Course& course_;
  const Task& task_;
  int threads_;
  std::uint64_t seed_;
  std::unique_ptr<Engine> engine_;
  // The loss by which an epoch is chosen: that of training, on validation traces.
  cpu::Objective criterion_;
  ExampleList balanced_;
  std::size_t rows_averaged_ = 0;
  std::size_t rows_seen_ = 0;
  Epoch sums_;
  double criterion_sum_ = 0;
  double best_criterion_ = HUGE_VAL;
  bool stopped_ = false;
  TrainedNetwork result_;
};

}  // namespace sidelight::nn
