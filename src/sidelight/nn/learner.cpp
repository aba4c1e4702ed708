#include "sidelight/nn/learner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/prediction.hpp"

namespace sidelight::nn {
namespace {

// Under these, every class that occurs weighs the same in all, and the mean weight is 1.
std::vector<float> balancing_weights(const Task& task) {
  std::vector<float> weights(task.natural_prior.size());
  for (const std::uint8_t label : task.training_labels) ++weights[label];
  const float each =
      static_cast<float>(task.training_labels.size()) / (weights.size() - std::ranges::count(weights, 0));
  for (float& weight : weights) weight = weight > 0 ? each / weight : 0;
  return weights;
}

std::unique_ptr<Engine> engine_for(const Course& course, const Task& task, int threads, std::uint64_t seed) {
  const TrainingOptions& options = course.options;
  const std::vector<double> uniform(task.natural_prior.size(), 1);
  return make_engine(course.plan,
                     task.initial_parameters.empty()
                         ? initial_parameters(course.plan, options.ignores_prior() ? uniform : task.natural_prior, seed)
                         : task.initial_parameters,
                     {options.batch_size,
                      threads,
                      seed,
                      {.weight_decay = options.weight_decay.value_or(0)},
                      options.loss,
                      options.balance == Balance::class_weights ? balancing_weights(task) : std::vector<float>(),
                      options.most_shift},
                     course.runtime.device);
}

}  // namespace

Learner::Learner(Course& course, const Task& task, int threads)
    : course_(course),
      task_(task),
      threads_(threads),
      seed_(Random(course.options.seed, Stream::weights, task.stream)()),
      engine_(engine_for(course, task, threads, seed_)),
      criterion_(is_cer(course.options.loss) ? Loss::cer : course.options.loss, course.plan.classes(),
                 course.options.balance == Balance::none || is_cer(course.options.loss) ? std::vector<float>()
                                                                                        : balancing_weights(task),
                 seed_) {}

void Learner::learn(const Window& window, std::span<const std::uint32_t> order) {
  const TrainingOptions& options = course_.options;
  const ExampleList examples = examples_in(window, order);
  // About 16 samples of the weights in an epoch, but never so often that taking them costs much.
  const std::size_t piece = std::max<std::size_t>(rows_in_epoch() / options.batch_size / 16, 4) * options.batch_size;
  for (std::size_t first = 0; first < examples.rows.size(); first += piece) {
    const std::size_t count = std::min(piece, examples.rows.size() - first);
    take_steps(window, examples.view().slice(first, count));
    rows_averaged_ += count;
    if (options.average_weights) engine_->add_to_average(static_cast<float>(count) / rows_averaged_);
  }
}

ExampleList Learner::examples_in(const Window& window, std::span<const std::uint32_t> order) {
  ExampleList list;
  if (course_.options.balance != Balance::smote) {
    list.rows.assign(order.begin(), order.end());
    list.labels.resize(order.size());
    std::ranges::transform(order, list.labels.begin(),
                           [&](std::uint32_t row) { return task_.training_labels[window.positions[row]]; });
    return list;
  }
  if (balanced_.rows.empty()) {
    balanced_ = smote({window.rows, course_.data.standardisation}, task_.training_labels, seed_,
                      {.threads = threads_, .stop_requested = course_.runtime.stop_requested});
  }
  for (const std::uint32_t i : Random(seed_, Stream::shuffle, result_.history.size()).permutation(rows_in_epoch())) {
    list.rows.push_back(balanced_.rows[i]);
    list.labels.push_back(balanced_.labels[i]);
    list.blends.push_back(balanced_.blends[i]);
  }
  return list;
}

std::size_t Learner::rows_in_epoch() const { return std::max(task_.training_labels.size(), balanced_.rows.size()); }

void Learner::take_steps(const Window& window, const Examples& examples) {
  const TrainingOptions& options = course_.options;
  const double all_rows = options.epochs * rows_in_epoch();
  const std::size_t piece = rows_per_call(course_.plan, options.batch_size, course_.runtime);
  std::vector<double> rates;
  for (std::size_t first = 0; first < examples.rows.size(); first += piece) {
    const std::size_t count = std::min(piece, examples.rows.size() - first);
    rates.clear();
    for (std::size_t row = 0; row < count; row += options.batch_size) {
      rates.push_back(options.learning_rate.value_or(0) * rate_factor(options.schedule, (rows_seen_ + row) / all_rows));
    }
    sums_.training_loss +=
        engine_->train({window.rows, course_.data.standardisation, &window}, examples.slice(first, count), rates);
    rows_seen_ += count;
    course_.runtime.progress(course_.stage, course_.rows_done += count * task_.training_labels.size() / rows_in_epoch(),
                             course_.total_rows);
  }
}

void Learner::swap_average() {
  if (course_.options.average_weights) engine_->swap_average();
}

void Learner::validate(const Window& window) {
  const std::vector<double>& prior = task_.natural_prior;
  const auto add = [&](std::size_t first, std::span<const float> log_q) {
    std::vector<std::uint8_t> labels(log_q.size() / prior.size());
    for (std::size_t row = 0; row < labels.size(); ++row) {
      const auto own = log_q.subspan(row * prior.size(), prior.size());
      labels[row] = task_.validation_labels[window.positions[first + row]];
      sums_.validation_loss -= own[labels[row]];
      sums_.kl_divergence -= std::transform_reduce(prior.begin(), prior.end(), own.begin(), 0.0);
    }
    if (course_.options.loss == Loss::cross_entropy && course_.options.balance == Balance::none) {
      criterion_sum_ = sums_.validation_loss;
    } else {
      criterion_sum_ += criterion_(log_q.data(), labels, std::vector<float>(log_q.size()).data());
    }
  };
  predict_pieces(*engine_, course_.plan, {window.rows, course_.data.standardisation, &window},
                 course_.options.batch_size, course_.runtime, add);
}

Epoch Learner::take_means() {
  // Equation 7 in the form of equation 9: the cross entropy from the prior to the output, less the prior's entropy.
  double entropy = 0;
  for (const double share : task_.natural_prior) entropy -= share > 0 ? share * std::log(share) : 0;
  const Epoch sums = std::exchange(sums_, {});
  const double validation_loss = course_.options.loss == Loss::cross_entropy ? sums.validation_loss : criterion_sum_;
  return {sums.training_loss / rows_in_epoch(), validation_loss / task_.validation_labels.size(),
          sums.kl_divergence / task_.validation_labels.size() - entropy};
}

void Learner::end_epoch() {
  const TrainingOptions& options = course_.options;
  const Epoch epoch = result_.history.emplace_back(take_means());
  const std::size_t epochs = result_.history.size();
  const double criterion = std::exchange(criterion_sum_, 0) / task_.validation_labels.size();
  if (!std::isfinite(epoch.training_loss + epoch.validation_loss + epoch.kl_divergence)) {
    throw Diverged(course_.data.training.traces().file(),
                   fmt::format("training diverged in epoch {}; lower --learning-rate from {}", epochs,
                               options.learning_rate.value_or(0)));
  }
  if (criterion < best_criterion_) {
    best_criterion_ = criterion;
    result_.best_epoch = epochs;
    const std::span<const float> best = engine_->parameters();
    result_.parameters.assign(best.begin(), best.end());
  }
  if (task_.after_epoch) task_.after_epoch(epochs, engine_->parameters());
  swap_average();
  rows_averaged_ = 0;
  stopped_ = epochs - result_.best_epoch >= options.patience ||
             (epochs >= task_.probation && best_criterion_ > task_.loss_to_beat);
  if (stopped_) course_.rows_done += (options.epochs - epochs) * task_.training_labels.size();
}

}  // namespace sidelight::nn
