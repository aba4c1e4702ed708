#include "sidelight/nn/training.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <utility>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/nn/cpu/engine.hpp"
#include "sidelight/nn/learner.hpp"

namespace sidelight::nn {
namespace {

void train_together(Course& course, std::span<const Task> tasks, std::vector<TrainedNetwork>& results) {
  // A small network cannot use a second thread, and a large one gains less from it than a second network does.
  const int threads = course.runtime.threads;
  const bool small = course.plan.multiply_adds() * course.options.batch_size < 2'000'000;
  const bool side_by_side = tasks.size() > 1 && (small || tasks.size() >= static_cast<std::size_t>(threads));
  std::vector<std::unique_ptr<Learner>> learners;
  for (const Task& task : tasks) {
    learners.push_back(std::make_unique<Learner>(course, task, side_by_side ? 1 : threads));
  }
  std::vector<Learner*> active(learners.size());
  std::ranges::transform(learners, active.begin(), &std::unique_ptr<Learner>::get);
  const auto each_learner = [&](auto work) {
    parallel_for(side_by_side ? threads : 1, active.size(), [&](std::size_t i) { work(*active[i]); });
  };

  for (std::size_t epoch = 0; epoch < course.options.epochs && !active.empty(); ++epoch) {
    Random random(course.options.seed, Stream::shuffle, epoch);
    course.data.training.mixed(random, [&](const Window& window) {
      const std::vector<std::uint32_t> order = random.permutation(window.rows.count);
      each_learner([&](Learner& learner) { learner.learn(window, order); });
    });
    std::ranges::for_each(active, &Learner::begin_validation);
    course.data.validation.in_order(
        [&](const Window& window) { each_learner([&](Learner& learner) { learner.validate(window); }); });
    std::ranges::for_each(active, &Learner::end_epoch);
    std::erase_if(active, std::mem_fn(&Learner::has_stopped));
  }
  for (const auto& learner : learners) results.push_back(learner->finish());
}

}  // namespace

void TrainingOptions::check() const {
  if (is_cer(loss) && balance == Balance::class_weights) {
    throw UsageError("CER is a ratio over the whole batch and takes no class weights; choose one of the two");
  }
}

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
  options.check();
  if (options.balance == Balance::smote) {
    const TraceSet& traces = data.training.traces();
    if (traces.size() > max_smote_traces) {
      throw Error(traces.file(), fmt::format("has {}, past SMOTE's limit of {}; use fewer, or class weights",
                                             counted(traces.size(), "training trace"), with_commas(max_smote_traces)));
    }
    // Any trace may be another's neighbour.
    data.training.hold_all();
  }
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
