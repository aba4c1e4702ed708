#include "sidelight/nn/training.hpp"

#include "sidelight/nn/prediction.hpp"
#include "support/fixtures.hpp"

namespace sidelight::nn {
namespace {

using namespace test;

// Two classes, told apart by the first of 40 noisy samples.
struct Problem {
  Problem(std::size_t training_traces, std::size_t memory)
      : task{random_bytes(training_traces, 1, 2), random_bytes(500, 2, 2), {0.5, 0.5}},
        data{{traces_for(task.training_labels, 3), memory, runtime},
             {traces_for(task.validation_labels, 4), memory, runtime},
             Standardisation::scaling(40)} {}

  static TraceSet traces_for(const std::vector<std::uint8_t>& labels, unsigned seed) {
    std::vector<float> samples = normal_numbers(labels.size() * 40, seed);
    for (std::size_t i = 0; i < labels.size(); ++i) samples[i * 40] += labels[i] == 1 ? 1 : -1;
    return float_traces(samples, 40);
  }

  TrainedNetwork train_with(const TrainingOptions& options) {
    return train(plan, data, {&task, 1}, options, runtime).front();
  }

  double validation_loss(const TrainedNetwork& trained) {
    const Matrix out = predict(plan, trained.parameters, data.standardisation, data.validation, runtime);
    double loss = 0;
    for (std::size_t i = 0; i < 500; ++i) loss -= out(i, task.validation_labels[i]) / 500.0;
    return loss;
  }

  Runtime runtime{.threads = 2};
  Plan plan{parse_network("dense(16) tanh"), 40, 2};
  Task task;
  TrainingData data;
};

// Of two unit normals whose means are 2 apart, in nats.
constexpr double best_possible_loss = 0.356;

TEST(Training, KeepsTheEpochThatIsBestOnValidationTraces) {
  for (const bool average : {false, true}) {
    Problem problem(400, 1'000'000);
    const TrainedNetwork trained = problem.train_with({.epochs = 60, .weight_decay = 0, .average_weights = average});
    const auto best = std::ranges::min_element(trained.history, {}, &Epoch::validation_loss);
    EXPECT_EQ(trained.best_epoch, best - trained.history.begin() + 1);
    EXPECT_GT(trained.history.back().validation_loss, best->validation_loss + 0.1)
        << "the test needs a network that overfits";
    EXPECT_NEAR(problem.validation_loss(trained), best->validation_loss, 1e-6);
  }
}

TEST(Training, ComesNearTheOptimumWhetherOrNotItStreams) {
  for (const std::size_t memory : {100'000'000, 50'000}) {
    Problem problem(10'000, memory);
    EXPECT_NEAR(problem.validation_loss(problem.train_with({.epochs = 5})), best_possible_loss, 0.05);
  }
}

TEST(Training, AveragingSmoothsTheResultAndLeavesTheStepsAlone) {
  Problem problem(10'000, 100'000'000);
  const TrainedNetwork last = problem.train_with({.epochs = 3, .learning_rate = 0.05, .average_weights = false});
  const TrainedNetwork mean = problem.train_with({.epochs = 3, .learning_rate = 0.05, .average_weights = true});
  EXPECT_EQ(last.history.back().training_loss, mean.history.back().training_loss);
  EXPECT_LT(mean.history.back().validation_loss, last.history.back().validation_loss);
}

TEST(Training, StopsWhenPatienceRunsOutOrProbationFails) {
  Problem problem(400, 1'000'000);
  const TrainedNetwork patient = problem.train_with({.epochs = 60, .weight_decay = 0, .patience = 4});
  EXPECT_EQ(patient.history.size(), patient.best_epoch + 4);
  problem.task.probation = 3;
  problem.task.loss_to_beat = best_possible_loss / 2;
  EXPECT_EQ(problem.train_with({.epochs = 60}).history.size(), 3);
}

TEST(Training, ShiftsTeachANetworkPlacesThatItNeverSaw) {
  for (const std::size_t most_shift : {0, 4}) {
    Problem problem(4000, 100'000'000);
    // Two samples later than in training.
    std::vector<float> moved = normal_numbers(std::size_t{500} * 40, 4);
    for (std::size_t i = 0; i < 500; ++i) moved[i * 40 + 2] += problem.task.validation_labels[i] == 1 ? 3 : -3;
    TrainingData data{{problem.data.training.traces(), 100'000'000, problem.runtime},
                      {float_traces(moved, 40), 100'000'000, problem.runtime},
                      Standardisation::scaling(40)};
    const TrainedNetwork trained =
        train(problem.plan, data, {&problem.task, 1}, {.epochs = 5, .most_shift = most_shift}, problem.runtime).front();
    EXPECT_EQ(trained.history.back().validation_loss < 0.55, most_shift > 0) << trained.history.back().validation_loss;
  }
}

TEST(Training, ATaskLearnsTheSameAloneAndBesideOthers) {
  Problem problem(400, 1'000'000);
  std::vector<Task> tasks(3, problem.task);
  tasks[0].stream = 1;
  const std::vector<TrainedNetwork> all = train(problem.plan, problem.data, tasks, {.epochs = 3}, problem.runtime);
  EXPECT_EQ(all[1].parameters, problem.train_with({.epochs = 3}).parameters);
  EXPECT_NE(all[1].parameters, all[0].parameters);
}

}  // namespace
}  // namespace sidelight::nn
