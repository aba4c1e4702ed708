#include "sidelight/nn/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/engine.hpp"
#include "sidelight/nn/prediction.hpp"

namespace sidelight::nn {
namespace {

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

// One task's network as it learns.
class Learner {
 public:
  Learner(Course& course, const Task& task, int threads)
      : Learner(course, task, threads, Random(course.options.seed, Stream::weights, task.stream)()) {}

  void learn(const Window& window, std::span<const std::uint32_t> order) {
    const TrainingOptions& options = course_.options;

    // About 16 samples of the weights in an epoch, but never so often that taking them costs much.
    const std::size_t steps = std::max<std::size_t>(task_.training_labels.size() / options.batch_size / 16, 4);
    const std::size_t piece = steps * options.batch_size;
    for (std::size_t first = 0; first < order.size(); first += piece) {
      const auto rows = order.subspan(first, std::min(piece, order.size() - first));
      take_steps(window, rows);
      if (options.average_weights) add_to_average(rows.size());
    }
  }

  // The averaged weights stand in for the engine's own from here to the end of the epoch.
  void begin_validation() { swap_average(); }

  void validate(const Window& window) {
    const std::vector<double>& prior = task_.natural_prior;
    const auto add = [&](std::size_t first, std::span<const float> log_q) {
      for (std::size_t row = 0; row < log_q.size() / prior.size(); ++row) {
        const auto own = log_q.subspan(row * prior.size(), prior.size());
        sums_.validation_loss -= own[task_.validation_labels[window.positions[first + row]]];
        sums_.kl_divergence -= std::transform_reduce(prior.begin(), prior.end(), own.begin(), 0.0);
      }
    };
    predict_pieces(engine_, course_.plan, {window.rows, course_.data.standardisation}, course_.options.batch_size,
                   course_.runtime, add);
  }

  void end_epoch() {
    // Equation 7 in the form of equation 9: the cross entropy from the prior to the output, less the prior's entropy.
    double entropy = 0;
    for (const double share : task_.natural_prior) entropy -= share > 0 ? share * std::log(share) : 0;
    const Epoch epoch{sums_.training_loss / task_.training_labels.size(),
                      sums_.validation_loss / task_.validation_labels.size(),
                      sums_.kl_divergence / task_.validation_labels.size() - entropy};
    sums_ = {};
    result_.history.push_back(epoch);
    if (!std::isfinite(epoch.training_loss + epoch.validation_loss + epoch.kl_divergence)) {
      throw Error(course_.data.training.traces().file(),
                  fmt::format("training diverged in epoch {}; lower --learning-rate from {}", result_.history.size(),
                              course_.options.learning_rate.value_or(0)));
    }
    if (result_.best_epoch == 0 || epoch.validation_loss < result_.history[result_.best_epoch - 1].validation_loss) {
      result_.best_epoch = result_.history.size();
      result_.parameters.assign(engine_.parameters().begin(), engine_.parameters().end());
    }
    swap_average();
    rows_averaged_ = 0;
  }

  TrainedNetwork finish() { return std::move(result_); }

 private:
  Learner(Course& course, const Task& task, int threads, std::uint64_t seed)
      : course_(course),
        task_(task),
        engine_(course.plan, initial_parameters(course.plan, task.natural_prior, seed),
                {course.options.batch_size, threads, seed, {.weight_decay = course.options.weight_decay.value_or(0)}}),
        threads_(course.plan.parameters() > 100'000 ? threads : 1),
        average_(course.options.average_weights ? course.plan.parameters() : 0) {}

  void take_steps(const Window& window, std::span<const std::uint32_t> order) {
    const TrainingOptions& options = course_.options;
    const double all_rows = options.epochs * task_.training_labels.size();
    const std::size_t piece = rows_per_call(course_.plan, options.batch_size);
    std::vector<std::uint8_t> labels;
    std::vector<double> rates;
    for (std::size_t first = 0; first < order.size(); first += piece) {
      const auto rows = order.subspan(first, std::min(piece, order.size() - first));
      labels.resize(rows.size());
      std::ranges::transform(rows, labels.begin(),
                             [&](std::uint32_t row) { return task_.training_labels[window.positions[row]]; });
      rates.clear();
      for (std::size_t row = 0; row < rows.size(); row += options.batch_size) {
        rates.push_back(options.learning_rate.value_or(0) *
                        rate_factor(options.schedule, (rows_seen_ + row) / all_rows));
      }
      sums_.training_loss += engine_.train({window.rows, course_.data.standardisation}, {rows, labels}, rates);
      rows_seen_ += rows.size();
      course_.runtime.progress(course_.stage, course_.rows_done += rows.size(), course_.total_rows);
    }
  }

  void add_to_average(std::size_t rows) {
    rows_averaged_ += rows;
    const float share = static_cast<float>(rows) / rows_averaged_;
    const std::span<const float> latest = engine_.parameters();
    parallel_shares(threads_, latest.size(), [&](Share part) {
      for (std::size_t i = part.first; i < part.last; ++i) average_[i] += share * (latest[i] - average_[i]);
    });
  }

  void swap_average() { std::ranges::swap_ranges(average_.span(), engine_.parameters()); }

  Course& course_;
  const Task& task_;
  cpu::Engine engine_;
  int threads_;
  Buffer<float> average_;
  std::size_t rows_averaged_ = 0;
  std::size_t rows_seen_ = 0;
  Epoch sums_;
  TrainedNetwork result_;
};

void train_together(Course& course, std::span<const Task> tasks, std::vector<TrainedNetwork>& results) {
  // A small network cannot use a second thread, and a large one gains less from it than a second network does.
  const int threads = course.runtime.threads;
  const bool small = course.plan.multiply_adds() * course.options.batch_size < 2'000'000;
  const bool side_by_side = tasks.size() > 1 && (small || tasks.size() >= static_cast<std::size_t>(threads));
  std::vector<std::unique_ptr<Learner>> learners;
  for (const Task& task : tasks) {
    learners.push_back(std::make_unique<Learner>(course, task, side_by_side ? 1 : threads));
  }
  const auto each_learner = [&](auto work) {
    parallel_for(side_by_side ? threads : 1, learners.size(), [&](std::size_t i) { work(*learners[i]); });
  };

  for (std::size_t epoch = 0; epoch < course.options.epochs; ++epoch) {
    Random random(course.options.seed, Stream::shuffle, epoch);
    course.data.training.mixed(random, [&](const Window& window) {
      const std::vector<std::uint32_t> order = random.permutation(window.rows.count);
      each_learner([&](Learner& learner) { learner.learn(window, order); });
    });
    for (const auto& learner : learners) learner->begin_validation();
    course.data.validation.in_order(
        [&](const Window& window) { each_learner([&](Learner& learner) { learner.validate(window); }); });
    for (const auto& learner : learners) learner->end_epoch();
  }
  for (const auto& learner : learners) results.push_back(learner->finish());
}

}  // namespace

TrainingOptions TrainingOptions::resolved(const Plan& plan, std::size_t training_traces) const {
  TrainingOptions chosen = *this;
  chosen.batch_size = std::min(batch_size, training_traces);
  // The field's small networks are published with 0.005. Adam moves every weight by about the rate, so a larger network
  // needs a lower one to move as far in all.
  chosen.learning_rate =
      learning_rate.value_or(5e-3 * std::min(std::sqrt(50'000.0 / plan.trainable_parameters()), 1.0));
  // Decay acts as a prior on the weights, which counts for less as traces are added. Weak masked leaks are still
  // learned at 1.5 times this, and some are lost at 2.3 times.
  chosen.weight_decay = weight_decay.value_or(std::min(std::pow(2000.0 / training_traces, 2.0 / 3), 3.0));
  return chosen;
}

std::vector<TrainedNetwork> train(const Plan& plan, TrainingData& data, std::span<const Task> tasks,
                                  const TrainingOptions& options, const Runtime& runtime, std::string_view stage) {
  const TrainingOptions fitted = options.resolved(plan, data.training.traces().size());
  Course course{plan, data, fitted, runtime, stage, tasks.size() * options.epochs * data.training.traces().size()};
  // Networks may take a quarter as much memory again as the traces, in whole rounds of the threads.
  std::size_t together = std::max<std::size_t>(
      runtime.memory / 4 / (cpu::Engine::bytes_needed(plan, fitted.batch_size) + 2 * plan.parameters() * sizeof(float)),
      1);
  if (std::cmp_greater(together, runtime.threads)) together -= together % runtime.threads;
  std::vector<TrainedNetwork> results;
  for (std::size_t first = 0; first < tasks.size(); first += together) {
    train_together(course, tasks.subspan(first, std::min(together, tasks.size() - first)), results);
  }
  return results;
}

}  // namespace sidelight::nn
