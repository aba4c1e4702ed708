#include "sidelight/nn/cpu/kernels/softmax.hpp"

#include <algorithm>
#include <array>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sidelight/nn/cpu/kernels/softmax.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "sidelight/numeric/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace sidelight::nn::cpu::HWY_NAMESPACE {
namespace {

using namespace sidelight::HWY_NAMESPACE;

// With few classes a row is less than a vector, so rows go in blocks: each stage then has many independent rows to
// overlap, and exponentials and logarithms run on full vectors.
constexpr std::size_t block_rows = 64;

struct Normalisers {
  std::array<float, block_rows> largest;
  // Of exp(logit − largest).
  std::array<float, block_rows> sum;
  std::array<float, block_rows> log_sum;
};

// Also leaves exp(logit − largest) in `powers`.
HWY_INLINE void find_normalisers(const float* logits, std::size_t rows, std::size_t classes, float* powers,
                                 Normalisers& found) {
  const Vector lowest = all(std::numeric_limits<float>::lowest());
  for (std::size_t row = 0; row < rows; ++row) {
    const float* own = logits + row * classes;
    Vector largest = lowest;
    for_each_part(classes, [&](auto part) HWY_ATTR { largest = hn::Max(largest, part.load_or(own, lowest)); });
    largest = hn::MaxOfLanes(floats, largest);
    for_each_part(classes,
                  [&](auto part) HWY_ATTR { part.store(hn::Sub(part.load(own), largest), powers + row * classes); });
    found.largest[row] = hn::GetLane(largest);
  }
  for_each_part(rows * classes, [&](auto part) HWY_ATTR { part.store(hn::Exp(floats, part.load(powers)), powers); });
  for (std::size_t row = 0; row < rows; ++row) {
    Vector sum = all(0);
    for_each_part(classes, [&](auto part) HWY_ATTR { sum = hn::Add(sum, part.load(powers + row * classes)); });
    found.sum[row] = hn::ReduceSum(floats, sum);
  }
  for_each_part(rows, [&](auto part) HWY_ATTR {
    part.store(hn::Log(floats, part.load_or(found.sum.data(), all(1))), found.log_sum.data());
  });
}

void log_softmax_rows(const float* logits, std::size_t rows, std::size_t classes, float* out) {
  Normalisers found;
  for (std::size_t first = 0; first < rows; first += block_rows) {
    const std::size_t count = std::min(block_rows, rows - first);
    find_normalisers(logits + first * classes, count, classes, out + first * classes, found);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t row = (first + i) * classes;
      for_each_part(classes, [&](auto part) HWY_ATTR {
        part.store(hn::Sub(hn::Sub(part.load(logits + row), all(found.largest[i])), all(found.log_sum[i])), out + row);
      });
    }
  }
}

double cross_entropy_rows(const float* logits, std::span<const std::uint8_t> labels,
                          std::span<const float> class_weights, float* gradient) {
  const std::size_t classes = class_weights.size();
  const float row_share = 1.0F / labels.size();
  double total = 0;
  Normalisers found;
  for (std::size_t first = 0; first < labels.size(); first += block_rows) {
    const std::size_t count = std::min(block_rows, labels.size() - first);
    find_normalisers(logits + first * classes, count, classes, gradient + first * classes, found);
    for (std::size_t i = 0; i < count; ++i) {
      float* own = gradient + (first + i) * classes;
      const std::uint8_t label = labels[first + i];
      const float share = class_weights[label] * row_share;
      total += class_weights[label] * (found.log_sum[i] + (found.largest[i] - logits[(first + i) * classes + label]));
      for_each_part(classes, [&](auto part) HWY_ATTR {
        const Vector truth = hn::IfThenElseZero(hn::Eq(hn::Iota(floats, part.at), all(label)), all(share));
        part.store(hn::MulSub(part.load(own), all(share / found.sum[i]), truth), own);
      });
    }
  }
  return total;
}

// The two cross entropies share each row's normaliser, so they differ by a term that is linear in the logits.
double cross_entropy_ratio_rows(const float* logits, std::span<const std::uint8_t> labels, std::size_t classes,
                                ShuffledLabels shuffled, double cross_entropy, float* gradient) {
  const double rows = labels.size();
  double of_shuffled = cross_entropy;
  Vector expected = all(0);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const float* own = logits + row * classes;
    Vector sum = all(0);
    for_each_part(classes, [&](auto part) HWY_ATTR {
      sum = hn::MulAdd(part.load(shuffled.shares + row * shuffled.stride), part.load(own), sum);
    });
    expected = hn::Add(expected, sum);
    of_shuffled += own[labels[row]];
  }
  // Zero only for a batch of one class that is predicted perfectly.
  of_shuffled = std::max((of_shuffled - hn::ReduceSum(floats, expected)) / rows, 1e-6);
  const double ratio = cross_entropy / rows / of_shuffled;
  const Vector kept = all((1 - ratio) / of_shuffled);
  const Vector added = all(ratio / of_shuffled / rows);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    float* own = gradient + row * classes;
    for_each_part(classes, [&](auto part) HWY_ATTR {
      const Vector share = part.load(shuffled.shares + row * shuffled.stride);
      const Vector surplus = hn::MaskedSubOr(share, hn::Eq(hn::Iota(floats, part.at), all(labels[row])), share, all(1));
      part.store(hn::MulAdd(surplus, added, hn::Mul(part.load(own), kept)), own);
    });
  }
  return ratio * rows;
}

double ranking_loss_rows(const float* logits, std::span<const std::uint8_t> labels,
                         std::span<const float> class_weights, float* gradient) {
  const std::size_t classes = class_weights.size();
  double total = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const float* own = logits + row * classes;
    float* slopes = gradient + row * classes;
    const float weight = class_weights[labels[row]];
    const float share = weight / labels.size();
    Vector losses = all(0);
    Vector pull = all(0);
    for_each_part(classes, [&](auto part) HWY_ATTR {
      const Vector place = hn::Iota(floats, part.at);
      const auto wrong = hn::And(hn::Ne(place, all(labels[row])), hn::Lt(place, all(classes)));
      const Vector ahead = hn::Sub(part.load(own), all(own[labels[row]]));
      const Vector small = hn::Exp(floats, hn::Neg(hn::Abs(ahead)));
      const Vector sum = hn::Add(small, all(1));
      losses = hn::MaskedAddOr(losses, wrong, losses, hn::Add(hn::Max(ahead, all(0)), hn::Log(floats, sum)));
      const Vector slope =
          hn::IfThenElseZero(wrong, hn::Div(hn::IfThenElse(hn::Gt(ahead, all(0)), all(1), small), sum));
      pull = hn::Add(pull, slope);
      part.store(hn::Mul(slope, all(share)), slopes);
    });
    slopes[labels[row]] = -share * hn::ReduceSum(floats, pull);
    total += weight * hn::ReduceSum(floats, losses);
  }
  return total;
}

}  // namespace
}  // namespace sidelight::nn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sidelight::nn::cpu {

HWY_EXPORT(log_softmax_rows);
HWY_EXPORT(cross_entropy_rows);
HWY_EXPORT(cross_entropy_ratio_rows);
HWY_EXPORT(ranking_loss_rows);

void log_softmax(const float* logits, std::size_t rows, std::size_t classes, float* out) {
  HWY_DYNAMIC_DISPATCH(log_softmax_rows)(logits, rows, classes, out);
}

double cross_entropy(const float* logits, std::span<const std::uint8_t> labels, std::span<const float> class_weights,
                     float* gradient) {
  return HWY_DYNAMIC_DISPATCH(cross_entropy_rows)(logits, labels, class_weights, gradient);
}

double cross_entropy_ratio(const float* logits, std::span<const std::uint8_t> labels, std::size_t classes,
                           ShuffledLabels shuffled, double cross_entropy, float* gradient) {
  return HWY_DYNAMIC_DISPATCH(cross_entropy_ratio_rows)(logits, labels, classes, shuffled, cross_entropy, gradient);
}

double ranking_loss(const float* logits, std::span<const std::uint8_t> labels, std::span<const float> class_weights,
                    float* gradient) {
  return HWY_DYNAMIC_DISPATCH(ranking_loss_rows)(logits, labels, class_weights, gradient);
}

}  // namespace sidelight::nn::cpu
#endif
