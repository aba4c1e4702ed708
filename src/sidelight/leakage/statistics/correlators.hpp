#pragma once

#include <memory>

#include "sidelight/leakage/field_values.hpp"
#include "sidelight/leakage/statistics/class_sums.hpp"

namespace sidelight {

// What a correlation attack guesses about: formulas that each read one key byte.
struct Guesses {
  std::span<const Formula> formulas;
  // Whether a candidate stands for an offset from each trace's own key. Otherwise no key is read.
  bool offsets = false;
};

// The sum of each candidate's predictions, and of their squares.
struct PredictionSums {
  std::array<double, 256> sums{};
  std::array<double, 256> squares{};
};

// Accumulates what the covariances of every candidate's predictions with a band of samples need.
class Covariances {
 public:
  Covariances() = default;
  Covariances(const Covariances&) = delete;
  Covariances& operator=(const Covariances&) = delete;
  virtual ~Covariances() = default;

  // Up to ClassSums::most_at_once traces.
  virtual void add(const TraceSet& band, FieldValues& fields, int threads) = 0;
  // `other` must come from the same method.
  virtual void merge(const Covariances& other) = 0;

  // Takes [candidate][sample] for one cell: the sum of prediction × (sample − mean), over the root of the sample's
  // scatter.
  using Receiver = std::function<void(std::size_t formula, float* values)>;
  virtual void solve(std::size_t cell, const Receiver& receive) const = 0;
  virtual PredictionSums predictions(std::size_t formula) const = 0;
};

// The quickest way for some formulas. They must outlive it.
struct CovarianceMethod {
  std::size_t bytes_for_sample;
  std::function<std::unique_ptr<Covariances>(const TraceSet& band)> start;
};

// Works for any formula, by a product of matrices.
CovarianceMethod direct_method(const Guesses& guesses);

// Absent unless each formula is a function of text ⊕ key, plus such a function for each bit of one more byte, as a
// Hamming distance is. Traces are then summed by their text, and the candidates come from a convolution over XOR.
std::optional<CovarianceMethod> xor_method(const Guesses& guesses, const TraceSet& traces);

}  // namespace sidelight
