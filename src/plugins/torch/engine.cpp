#include "engine.hpp"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <torch/csrc/autograd/autograd.h>

#include "gpu.hpp"
#include "sidelight/core/parallel.hpp"

namespace sidelight::nn::torch {
namespace {

enum Column : std::uint8_t { row_column, label_column, partner_column, shift_column, column_count };

// LibTorch's count of threads is the whole process's, so it is put back.
class Threads {
 public:
  Threads(at::Device device, int threads) : before_(device.is_cpu() ? at::get_num_threads() : 0) {
    if (before_ > 0) at::set_num_threads(threads);
  }
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() {
    if (before_ > 0) at::set_num_threads(before_);
  }

 private:
  int before_;
};

// A large network's kernels outlast their launches, and a graph would only hold its memory. Dropout needs the host's
// generator, and cuDNN's GRU launches its steps itself.
bool suits_a_graph(const Plan& plan) {
  return plan.parameters() < 2'000'000 && std::ranges::none_of(
                                              plan.layers,
                                              [](const Layer& layer) {
                                                return layer.kind == LayerKind::dropout ||
                                                       layer.kind == LayerKind::bidirectional_gru;
                                              });
}

}  // namespace

Engine::Engine(const Plan& plan, std::span<const float> parameters, const EngineOptions& options, at::Device device)
    : options_(options),
      device_(device),
      most_shift_(std::min(divide_up(options.most_shift, plan.starts_by_halving() ? 2 : 1),
                           plan.layers[plan.starts_by_halving() ? 1 : 0].input.length - 1)),
      replays_(suits_a_graph(plan)),
      parameters_(view_of(parameters).to(device, at::kFloat, false, true)),
      layers_(plan, parameters_),
      objective_(options, plan.classes(), device),
      feed_(device),
      generator_(at::globalContext().defaultGenerator(device).clone()),
      step_count_(at::zeros({}, parameters_.options())),
      cursor_(at::zeros({}, at::device(device).dtype(at::kLong))),
      loss_(at::zeros({}, at::device(device).dtype(at::kDouble))) {
  generator_.set_current_seed(Random(options.seed, Stream::dropout)());
}

std::span<const float> Engine::parameters() {
  on_host_ = parameters_.cpu();
  return {on_host_.const_data_ptr<float>(), static_cast<std::size_t>(on_host_.numel())};
}

// A recorded step reads from fixed addresses, so `to` moves only when it must grow.
void Engine::upload(const at::Tensor& from, at::Tensor& to) {
  if (!to.defined() || to.size(0) < from.size(0)) {
    to = at::empty_like(from, at::device(device_));
    replay_ = nullptr;
  }
  to.narrow(0, 0, from.size(0)).copy_(from);
}

void Engine::take(const Inputs& inputs, const Examples& examples, std::span<const double> rates) {
  const bool blends = !examples.blends.empty();
  if (feed_.take(inputs) || blends != blends_) replay_ = nullptr;
  blends_ = blends;
  std::vector<std::int64_t> table;
  std::vector<float> shares;
  Random random(0, Stream::shifts);
  for (std::size_t i = 0; i < examples.rows.size(); ++i) {
    if (i % options_.batch_size == 0) random = Random(options_.seed, Stream::shifts, steps_ + i / options_.batch_size);
    const Blend blend = blends ? examples.blends[i] : Blend{};
    const std::int64_t shift = random.below(2 * most_shift_ + 1);
    table.insert(table.end(), {examples.rows[i], examples.labels[i], blend.partner, shift - most_shift_});
    shares.push_back(blend.share);
  }
  upload(view_of<std::int64_t>(table).view({-1, column_count}), examples_);
  upload(view_of<float>(shares), shares_);
  upload(view_of(rates).to(at::kFloat), rates_);
  cursor_.zero_();
  loss_.zero_();
}

std::vector<at::Tensor> Engine::find_gradients(std::int64_t rows) {
  const at::Tensor places =
      at::arange(rows, cursor_.options()).add_(cursor_, static_cast<std::int64_t>(options_.batch_size));
  const at::Tensor batch = examples_.t().index_select(1, places);
  at::Tensor values = feed_.standardised(batch[row_column]);
  if (blends_) values.lerp_(feed_.standardised(batch[partner_column]), shares_.index_select(0, places).unsqueeze(1));
  const at::Tensor logits =
      layers_.logits(values, true, most_shift_ > 0 ? batch[shift_column] : at::Tensor(), generator_);
  const at::Tensor loss = objective_(logits, batch[label_column]);
  loss_.add_(loss.detach(), rows);
  std::vector<at::Tensor> learned;
  for (const Piece& piece : layers_.pieces()) learned.push_back(piece.values);
  return ::torch::autograd::grad({loss}, learned);
}

void Engine::step(std::int64_t rows) {
  const std::vector<at::Tensor> gradients = find_gradients(rows);
  const at::NoGradGuard plain;
  const at::Tensor rate = rates_.index_select(0, cursor_).view(at::IntArrayRef{});
  step_count_.add_(1);
  const Optimiser& adam = options_.optimiser;
  for (const Group& group : groups_) {
    std::vector<at::Tensor> own;
    own.reserve(group.pieces.size());
    for (const std::size_t piece : group.pieces) own.push_back(gradients[piece].contiguous());
    at::_fused_adamw_(group.values, own, group.means, group.squares, {}, std::vector(own.size(), step_count_), rate,
                      adam.beta1, adam.beta2, &group == &groups_.back() ? adam.weight_decay : 0, adam.epsilon, false,
                      false);
  }
  cursor_.add_(1);
}

double Engine::train(const Inputs& inputs, const Examples& examples, std::span<const double> rates) {
  const Threads threads(device_, options_.threads);
  for (std::size_t i = 0; steps_ == 0 && i < layers_.pieces().size(); ++i) {
    const Piece& piece = layers_.pieces()[i];
    Group& group = piece.decays ? groups_.back() : groups_.front();
    group.pieces.push_back(i);
    group.values.push_back(piece.values);
    group.means.push_back(at::zeros_like(piece.values));
    group.squares.push_back(at::zeros_like(piece.values));
  }
  take(inputs, examples, rates);
  // The libraries set themselves up in the first few, which must not be recorded.
  constexpr std::size_t unrecorded_steps = 3;
  for (std::size_t i = 0; i < rates.size(); ++i, ++steps_) {
    const std::size_t rows = std::min(options_.batch_size, examples.rows.size() - i * options_.batch_size);
    if (device_.is_cuda() && replays_ && rows == options_.batch_size && ++whole_steps_ > unrecorded_steps) {
      if (!replay_) replay_ = record([this, rows] { step(rows); });
      replay_();
    } else {
      step(rows);
    }
  }
  const auto loss = loss_.item<double>();
  feed_.release();
  return loss;
}

void Engine::predict(const Inputs& inputs, std::span<float> out) {
  const Threads threads(device_, options_.threads);
  const at::NoGradGuard plain;
  // A feed of its own leaves a recorded step valid.
  Feed feed(device_);
  feed.take(inputs);
  const std::size_t batch = options_.batch_size * (replays_ && device_.is_cuda() ? 16 : 1);
  std::vector<at::Tensor> logits;
  for (std::size_t first = 0; first < inputs.rows.count; first += batch)
    logits.push_back(
        layers_.logits(feed.standardised(first, std::min(batch, inputs.rows.count - first)), false, {}, generator_));
  view_of<float>(out).copy_(at::cat(logits).log_softmax(1).flatten());
}

double Engine::gradient(const Inputs& inputs, const Examples& batch, std::span<float> out) {
  const Threads threads(device_, options_.threads);
  take(inputs, batch, std::array{0.0});
  const at::Tensor all = view_of<float>(out).zero_();
  for (std::size_t i = 0; const at::Tensor& own : find_gradients(std::ssize(batch.rows)))
    all.narrow(0, layers_.pieces()[i++].first, own.numel()).copy_(own);
  return loss_.item<double>() / batch.rows.size();
}

void Engine::add_to_average(float share) {
  if (!average_.defined()) average_ = at::zeros_like(parameters_);
  average_.lerp_(parameters_, share);
}

void Engine::swap_average() {
  const at::Tensor latest = parameters_.clone();
  parameters_.copy_(average_);
  average_ = latest;
}

}  // namespace sidelight::nn::torch
