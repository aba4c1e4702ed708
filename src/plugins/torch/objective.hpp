#pragma once

#include <ATen/Functions.h>
#include <ATen/TensorOperators.h>

#include <map>

#include "sidelight/nn/engine.hpp"
#include "sidelight/nn/label_shuffles.hpp"

namespace sidelight::nn::torch {

// The mean loss of a batch, as nn/loss.hpp defines each.
class Objective {
 public:
  Objective(const EngineOptions& options, std::size_t classes, at::Device device)
      : loss_(options.loss), seed_(options.seed) {
    std::vector<float> weights = options.class_weights;
    weights.resize(classes, 1);
    class_weights_ = at::tensor(weights).to(device);
  }

  at::Tensor operator()(const at::Tensor& logits, const at::Tensor& labels) {
    const at::Tensor own = labels.unsqueeze(1);
    if (loss_ == Loss::ranking) {
      const at::Tensor each = at::softplus(logits - logits.gather(1, own)).scatter(1, own, 0).sum(1);
      return (each * class_weights_.index_select(0, labels)).mean();
    }
    const at::Tensor log_q = logits.log_softmax(1);
    at::Tensor plain = at::nll_loss(log_q, labels, class_weights_, at::Reduction::Sum) / logits.size(0);
    if (!is_cer(loss_)) return plain;
    const at::Tensor one_hot = at::zeros_like(logits).scatter_(1, own, 1);
    const at::Tensor shares = loss_ == Loss::cer ? one_hot.mean(0) : shuffles_of(logits.size(0)).mm(one_hot);
    return plain / (-(shares * log_q).sum(1).mean()).clamp_min(1e-6);
  }

 private:
  // [to][from]
  const at::Tensor& shuffles_of(std::int64_t rows) {
    at::Tensor& known = shuffles_[rows];
    if (known.defined()) return known;
    std::vector<float> shares(rows * rows);
    for (const LabelMove& move : label_shuffles(rows, seed_)) shares[move.to * rows + move.from] = move.share;
    return known = at::tensor(shares).view({rows, rows}).to(class_weights_.device());
  }

  Loss loss_;
  std::uint64_t seed_;
  at::Tensor class_weights_;
  std::map<std::int64_t, at::Tensor> shuffles_;
};

}  // namespace sidelight::nn::torch
