#include "sidelight/testbed/adversarial.hpp"

#include <Eigen/Core>
#include <cmath>
#include <limits>

#include "sidelight/nn/cpu/kernels/adam.hpp"

namespace sidelight::testbed {
namespace {

// A column for each image.
using Batch = Eigen::ArrayXXf;
using Index = Eigen::Index;
constexpr float infinity = std::numeric_limits<float>::infinity();
// By which a wrong logit must lead. Rounding to int8 undoes most attacks that stop at the boundary itself.
constexpr float logit_margin = 1;

// A victim and the images that are to fool it.
class Attack {
 public:
  Attack(const Classifier& victim, const Images& sources)
      : box_(victim, sources.count()), labels_(sources.labels), sources_(batch_of(to_shades(sources.pixels))) {}

  const Batch& sources() const { return sources_; }
  Index count() const { return std::ssize(labels_); }
  Index label(Index image) const { return labels_[image]; }

  Batch logits(const Batch& images) { return batch_of(box_.logits({images.data(), images.data() + images.size()})); }
  Batch gradient(const Batch& weights) {
    return batch_of(box_.gradient({weights.data(), static_cast<std::size_t>(weights.size())}));
  }

  // The direction in which the cross entropy rises. The wrong classes are weighed among themselves, since a confident
  // victim would otherwise round the gradient to zero.
  Batch loss_gradient(const Batch& images) {
    Batch weights = logits(images);
    for (Index i = 0; i < count(); ++i) {
      auto own = weights.col(i);
      own(label(i)) = -infinity;
      own = (own - own.maxCoeff()).exp();
      own(label(i)) = -own.sum();
    }
    return gradient(weights);
  }

  // The wrong class with the largest logit.
  Index rival(const Batch& logits, Index image) const {
    Eigen::ArrayXf others = logits.col(image);
    others(label(image)) = -infinity;
    Index best = 0;
    others.maxCoeff(&best);
    return best;
  }

 private:
  Batch batch_of(std::span<const float> values) const {
    return Batch::Map(values.data(), std::ssize(values) / count(), count());
  }

  WhiteBox box_;
  std::vector<std::uint8_t> labels_;
  Batch sources_;
};

Batch clipped(const Batch& images) { return images.max(0).min(1); }
Pixels pixels_of(const Batch& images) { return to_pixels({images.data(), static_cast<std::size_t>(images.size())}); }
auto norms(const Batch& images) { return images.square().colwise().sum().sqrt().max(1e-30F).eval(); }

// Minimises |change|² + weight × max(true logit − rival's + margin, 0) by projected Adam. Keeps in `best` each image
// that fools the victim with less change than before, and returns whether any did so at all.
std::vector<bool> descend(Attack& attack, const std::vector<float>& weight, Batch& best, std::vector<float>& least) {
  constexpr std::size_t steps = 40;
  constexpr double first_rate = 0.05;
  Batch images = attack.sources();
  Batch means = Batch::Zero(images.rows(), images.cols());
  Batch squares = means;
  std::vector<bool> fooled(attack.count());
  for (std::size_t step = 0; step < steps; ++step) {
    const Batch logits = attack.logits(images);
    const Batch change = images - attack.sources();
    Batch weights = Batch::Zero(logits.rows(), logits.cols());
    for (Index i = 0; i < attack.count(); ++i) {
      const Index rival = attack.rival(logits, i);
      const bool succeeds = logits(rival, i) - logits(attack.label(i), i) >= logit_margin;
      const float distance = succeeds ? change.col(i).square().sum() : infinity;
      if (distance <= least[i]) best.col(i) = images.col(i);
      least[i] = std::min(least[i], distance);
      fooled[i] = fooled[i] || succeeds;
      weights(attack.label(i), i) = succeeds ? 0 : weight[i];
      weights(rival, i) = succeeds ? 0 : -weight[i];
    }
    const Batch gradient = attack.gradient(weights) + 2 * change;
    nn::cpu::AdamStep({}, first_rate * (steps - step) / steps, step + 1)
        .apply({gradient.data(), static_cast<std::size_t>(gradient.size())}, false, images.data(), means.data(),
               squares.data());
    images = clipped(images);
  }
  return fooled;
}

}  // namespace

Pixels fgsm(const Classifier& victim, const Images& sources) {
  Attack attack(victim, sources);
  return pixels_of(attack.sources() + 0.5F * attack.loss_gradient(attack.sources()).sign());
}

Pixels pgd(const Classifier& victim, const Images& sources) {
  constexpr float radius = 0.5F;
  constexpr float stride = 8.0F / 255;
  constexpr std::size_t steps = 40;
  Attack attack(victim, sources);
  Batch images = attack.sources();
  for (std::size_t step = 0; step < steps; ++step) {
    const Batch gradient = attack.loss_gradient(images);
    const Batch change = images + stride * (gradient.rowwise() / norms(gradient)) - attack.sources();
    images = clipped(attack.sources() + change.rowwise() * (radius / norms(change)).min(1));
  }
  return pixels_of(images);
}

Pixels carlini_wagner(const Classifier& victim, const Images& sources) {
  constexpr std::size_t searches = 6;
  constexpr float heaviest = 1e10F;
  Attack attack(victim, sources);
  std::vector<float> weight(attack.count(), 0.01F);
  std::vector<float> failed(attack.count(), 0);
  std::vector<float> succeeded(attack.count(), heaviest);
  std::vector<float> least(attack.count(), infinity);
  Batch best = attack.sources();
  for (std::size_t search = 0; search < searches; ++search) {
    const std::vector<bool> fooled = descend(attack, weight, best, least);
    for (Index i = 0; i < attack.count(); ++i) {
      (fooled[i] ? succeeded : failed)[i] = weight[i];
      weight[i] = succeeded[i] < heaviest ? (failed[i] + succeeded[i]) / 2 : 10 * weight[i];
    }
  }
  return pixels_of(best);
}

Pixels deepfool(const Classifier& victim, const Images& sources) {
  constexpr float overshoot = 1.02F;
  constexpr std::size_t most_steps = 50;
  Attack attack(victim, sources);
  Batch images = attack.sources();
  for (std::size_t step = 0; step < most_steps; ++step) {
    const Batch logits = attack.logits(images);
    std::vector<Index> unfooled;
    for (Index i = 0; i < attack.count(); ++i) {
      if (logits(attack.rival(logits, i), i) < logits(attack.label(i), i) + logit_margin) unfooled.push_back(i);
    }
    if (unfooled.empty()) break;
    Batch moves = Batch::Zero(images.rows(), images.cols());
    std::vector<float> nearest(attack.count(), infinity);
    for (Index other = 0; other < logits.rows(); ++other) {
      Batch weights = Batch::Zero(logits.rows(), logits.cols());
      weights.row(other) = 1;
      for (const Index i : unfooled) weights(attack.label(i), i) -= 1;
      const Batch normals = attack.gradient(weights);
      const auto lengths = norms(normals);
      for (const Index i : unfooled) {
        const float distance = (logits(attack.label(i), i) + logit_margin - logits(other, i)) / lengths(i) + 1e-4F;
        if (other == attack.label(i) || distance >= nearest[i]) continue;
        nearest[i] = distance;
        moves.col(i) = normals.col(i) / lengths(i) * distance;
      }
    }
    images = clipped(images + overshoot * moves);
  }
  return pixels_of(images);
}

}  // namespace sidelight::testbed
