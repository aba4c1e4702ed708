#include "sidelight/nn/cpu/engine.hpp"

#include <omp.h>

#include <numeric>
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/cpu/kernels/activations.hpp"
#include "sidelight/nn/cpu/kernels/adam.hpp"
#include "sidelight/nn/cpu/kernels/softmax.hpp"

namespace sidelight::nn::cpu {
namespace {

// For the length of a call: oneDNN uses the engine's threads, and they treat subnormal numbers as zero. Adam's moments
// for a dead unit decay into that range, where some processors are a hundred times slower.
class ThreadSettings {
 public:
  explicit ThreadSettings(int threads) : threads_(threads) {
    omp_set_num_threads(threads);
    flush_subnormals(true);
  }
  ThreadSettings(const ThreadSettings&) = delete;
  ThreadSettings& operator=(const ThreadSettings&) = delete;
  ~ThreadSettings() {
    flush_subnormals(false);
    omp_set_num_threads(threads_before_);
  }

 private:
  void flush_subnormals([[maybe_unused]] bool on) const {
#ifdef __SSE2__
    parallel_shares(threads_, threads_,
                    [on](Share) { _MM_SET_FLUSH_ZERO_MODE(on ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF); });
#endif
  }

  int threads_;
  int threads_before_ = omp_get_max_threads();
};

// Folds each layer that can into the one before, which saves passes over memory.
std::vector<PlannedLayer> fuse(const Plan& plan) {
  std::vector<PlannedLayer> fused;
  for (const PlannedLayer& layer : std::span(plan.layers).subspan(plan.starts_by_halving() ? 1 : 0)) {
    PlannedLayer* last = fused.empty() ? nullptr : &fused.back();
    const bool after_product = last != nullptr &&
                               (last->kind == LayerKind::dense || last->kind == LayerKind::convolution ||
                                last->kind == LayerKind::convolution_2d) &&
                               last->activation == Activation::none;
    const bool after_norm = last != nullptr && last->kind == LayerKind::batch_norm && last->window == 1;
    if (after_product && layer.kind == LayerKind::activation && works_in_place(layer.activation) &&
        layer.activation != Activation::leaky_relu) {
      last->activation = layer.activation;
    } else if (after_norm && layer.kind == LayerKind::average_pool) {
      last->window = layer.window;
      last->output = layer.output;
    } else {
      fused.push_back(layer);
    }
  }
  return fused;
}

std::unique_ptr<Stage> make_stage(const Setup& setup) {
  switch (setup.layer.kind) {
    case LayerKind::dense: return setup.frozen ? make_frozen_dense(setup) : make_dense(setup);
    case LayerKind::convolution: return make_convolution(setup);
    case LayerKind::convolution_2d: return make_convolution_2d(setup);
    case LayerKind::bidirectional_gru: return make_bidirectional_gru(setup);
    case LayerKind::layer_norm: return make_layer_norm(setup);
    case LayerKind::max_pool_2d: return make_max_pool_2d(setup);
    case LayerKind::batch_norm: return make_batch_norm(setup);
    case LayerKind::crop: return make_crop(setup);
    case LayerKind::dropout: return make_dropout(setup);
    case LayerKind::activation: return make_activation(setup);
    case LayerKind::average_pool:
    case LayerKind::max_pool: break;
  }
  return make_pool(setup);
}

}  // namespace

Engine::Engine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options)
    : options_(options),
      objective_(options.loss, plan.classes(), options.class_weights, options.seed),
      parameters_(plan.parameters()),
      halve_input_(plan.starts_by_halving()) {
  std::ranges::copy(parameters, parameters_.data());
  const std::vector<PlannedLayer> layers = fuse(plan);
  const auto link = [&](std::unique_ptr<Stage> stage, Shape shape) {
    links_.push_back(
        {std::move(stage), shape.size(), shape.length, Buffer<float>(options.batch_size * shape.size()), {}});
  };
  link(nullptr, layers.front().input);
  bool recurrent = false;
  for (const PlannedLayer& layer : layers) {
    const Setup setup{layer,
                      &parameters_[layer.first_parameter],
                      options.batch_size,
                      options.threads,
                      Random(options.seed, Stream::dropout, links_.size())(),
                      links_.back().stage.get(),
                      options.frozen};
    const int useful_threads = std::max(setup.threads_for_products(), setup.threads_for_values());
    // Threads that only converted the input would have to pass it to another core.
    if (links_.size() == 1) input_threads_ = useful_threads;
    threads_ = std::max(threads_, useful_threads);
    if (first_learner_ == 0 && layer.parameters > 0) first_learner_ = links_.size();
    recurrent |= layer.kind == LayerKind::bidirectional_gru;
    const bool convolves = layer.kind == LayerKind::convolution || layer.kind == LayerKind::convolution_2d;
    if (convolves && !recurrent && layer.output.length > 1) last_convolution_ = links_.size();
    link(make_stage(setup), layer.output);
  }
}

std::size_t Engine::bytes_needed(const Plan& plan, std::size_t batch_size) {
  std::size_t values = plan.samples();
  for (const PlannedLayer& layer : fuse(plan))
    values += (layer.kind == LayerKind::bidirectional_gru ? 7 : 2) * layer.output.size();
  return (3 * plan.parameters() + batch_size * values) * sizeof(float);
}

double Engine::train(const Inputs& inputs, const Examples& examples, std::span<const double> rates) {
  const ThreadSettings settings(threads_);
  if (means_.size() == 0) {
    means_ = Buffer<float>(parameters_.size());
    squares_ = Buffer<float>(parameters_.size());
  }
  double loss = 0;
  for (std::size_t i = 0; i < rates.size(); ++i) {
    const std::size_t first = i * options_.batch_size;
    const std::size_t count = std::min(options_.batch_size, examples.rows.size() - first);
    const AdamStep step(options_.optimiser, rates[i], steps_ + 1);
    const auto later = examples.rows.subspan(first + count);
    upcoming_ = later.first(threads_ == 1 ? std::min(later.size(), options_.batch_size) : 0);
    loss +=
        learn(inputs, examples.slice(first, count), [&](float* parameters, std::span<const float> gradient, Role role) {
          const std::size_t at = parameters - parameters_.data();
          step.apply(gradient, role == Role::dense_weights, parameters, &means_[at], &squares_[at]);
        });
    ++steps_;
  }
  upcoming_ = {};
  return loss;
}

void Engine::predict(const Inputs& inputs, std::span<float> out) {
  const ThreadSettings settings(threads_);
  const Link& logits = links_.back();
  std::vector<std::uint32_t> rows;
  for (std::size_t first = 0; first < inputs.rows.count; first += rows.size()) {
    rows.resize(std::min(options_.batch_size, inputs.rows.count - first));
    std::iota(rows.begin(), rows.end(), first);
    forward(inputs, {rows}, false);
    log_softmax(logits.out.data(), rows.size(), logits.size, &out[first * logits.size]);
  }
}

double Engine::gradient(const Inputs& inputs, const Examples& batch, std::span<float> out) {
  const ThreadSettings settings(threads_);
  std::ranges::fill(out, 0.0F);
  const auto keep = [&](const float* parameters, std::span<const float> gradient, Role) {
    std::ranges::copy(gradient, &out[parameters - parameters_.data()]);
  };
  return learn(inputs, batch, keep) / batch.rows.size();
}

void Engine::add_to_average(float share) {
  if (average_.size() == 0) average_ = Buffer<float>(parameters_.size());
  parallel_shares(average_.size() > 100'000 ? options_.threads : 1, average_.size(), [&](Share part) {
    for (std::size_t i = part.first; i < part.last; ++i) average_[i] += share * (parameters_[i] - average_[i]);
  });
}

std::span<const float> Engine::logits(const Inputs& inputs) {
  const ThreadSettings settings(threads_);
  std::vector<std::uint32_t> rows(inputs.rows.count);
  std::iota(rows.begin(), rows.end(), 0);
  forward(inputs, {rows}, false);
  return links_.back().out.span().first(rows.size() * links_.back().size);
}

Sensitivity Engine::trace_back(std::span<const float> logit_gradient, Depth depth) {
  const ThreadSettings settings(threads_);
  const std::size_t end = depth == Depth::input ? 0 : last_convolution_;
  keep_gradients_from(end);
  const std::size_t rows = logit_gradient.size() / links_.back().size;
  std::ranges::copy(logit_gradient, links_.back().out_gradient.data());
  for (std::size_t i = links_.size() - 1; i > end; --i) links_[i].stage->backward(flow_through(i, rows, false), {});
  const Link& link = links_[end];
  return {link.positions, link.out.span().first(rows * link.size), link.out_gradient.span().first(rows * link.size)};
}

void Engine::keep_gradients_from(std::size_t first_link) {
  for (Link& link : std::span(links_).subspan(first_link)) {
    if (link.out_gradient.size() == 0) link.out_gradient = Buffer<float>(link.out.size());
  }
}

// A tiny network's step is so short that waiting for its shuffled rows would be a quarter of it. The next batch is
// asked for a few rows at a time between the stages, since the processor can have only so many loads in flight.
void Engine::prefetch_some(const Rows& rows) {
  if (upcoming_.empty()) return;
  const std::size_t count = std::min(upcoming_.size(), divide_up(options_.batch_size, 2 * links_.size() - 1));
  const std::size_t bytes = rows.row_bytes();
  const std::size_t last = std::min<std::size_t>(bytes, 2048) - 1;
  for (const std::uint32_t row : upcoming_.first(count)) {
    for (std::size_t at = 0; at < last + 64; at += 64) {
      __builtin_prefetch(rows.data + row * bytes + std::min(at, last), 0, 2);
    }
  }
  upcoming_ = upcoming_.subspan(count);
}

Flow Engine::flow_through(std::size_t link, std::size_t rows, bool training) const {
  const Link& from = links_[link - 1];
  const Link& to = links_[link];
  return {rows, training, steps_, from.out.data(), to.out.data(), to.out_gradient.data(), from.out_gradient.data()};
}

// The gap is filled with zeros, which is the mean trace.
void Engine::shift_inputs(std::size_t rows) {
  const Link& input = links_.front();
  const std::ptrdiff_t most = std::min(divide_up(options_.most_shift, halve_input_ ? 2 : 1), input.positions - 1);
  Random random(options_.seed, Stream::shifts, steps_);
  for (std::size_t row = 0; row < rows; ++row) {
    const std::span own = input.out.span().subspan(row * input.size, input.size);
    const std::ptrdiff_t shift = (random.below(2 * most + 1) - most) * (input.size / input.positions);
    std::ranges::rotate(own, shift > 0 ? own.end() - shift : own.begin() - shift);
    std::ranges::fill(shift > 0 ? own.first(shift) : own.last(-shift), 0.0F);
  }
}

void Engine::forward(const Inputs& inputs, const Examples& batch, bool training) {
  const Link& input = links_.front();
  const std::span rows = batch.rows;
  parallel_shares(input_threads_, rows.size(), [&](Share share) {
    gather(inputs, batch.slice(share.first, share.size()), halve_input_, &input.out[share.first * input.size]);
  });
  if (training && options_.most_shift > 0) shift_inputs(rows.size());
  for (std::size_t i = 1; i < links_.size(); ++i) {
    prefetch_some(inputs.rows);
    links_[i].stage->forward(flow_through(i, rows.size(), training));
  }
}

double Engine::learn(const Inputs& inputs, const Examples& batch, const GradientSink& sink) {
  const Link& logits = links_.back();
  keep_gradients_from(first_learner_);
  forward(inputs, batch, true);
  prefetch_some(inputs.rows);
  const double loss = objective_(logits.out.data(), batch.labels, logits.out_gradient.data());
  for (std::size_t i = links_.size() - 1; i >= first_learner_; --i) {
    prefetch_some(inputs.rows);
    links_[i].stage->backward(flow_through(i, batch.rows.size(), true), sink);
  }
  return loss;
}

}  // namespace sidelight::nn::cpu
