#pragma once

#include <vector>

#include "sidelight/leakage/features.hpp"
#include "sidelight/leakage/strength.hpp"

// Ridge regression from features to functions of the label, cross-validated from sums alone.
namespace sidelight {

// What a regression expects of its weights.
struct Expectation {
  // It uses so many features: those around which the correlation is highest, each held back less the higher that is.
  std::size_t features;
  // The width over which correlations are averaged. If negative, the first features are used, and held back alike.
  int smoothing;
  double penalty;
  // How far the leak of all 16 bytes stands in for this byte's, as it may where they are handled at once.
  double borrowed = 0;
};

// The sums of products between features, for all of them or for those that matter most.
struct FeatureSums {
  const ByFold<Matrix>& products;
  std::span<const std::uint32_t> features;
  // For each fold: the places in that list which were picked without it. All of them if empty.
  ByFold<std::vector<std::uint32_t>> admitted;
  ByFold<double> traces;
};

struct ResponseSums {
  // [feature][function], for every feature.
  ByFold<Matrix> with_features;
  ByFold<Matrix> with_itself;
  // The first for the mean of all 16 bytes; null if there is none.
  const ByFold<Matrix>* of_all_bytes = nullptr;
};

// Directions in which traces tell the label, strongest first.
struct Filters {
  // [direction][feature]
  Matrix weights;
  // [direction][function]: the function of the label that each direction follows.
  Matrix mixes;
};

struct FilterFit {
  // Of each direction with its function, on the folds left out. Both have unit variance there.
  std::vector<double> correlations;
  std::vector<double> deviations;
  Strength strength;
  Filters without_validation;
};

// Each feature's squared correlation with a response, averaged over neighbours, without one fold or, given `folds`,
// with all.
Eigen::ArrayXf promise(const ResponseSums& response, std::size_t left_out, double traces, int smoothing);

FilterFit cross_validate(const FeatureSums& features, const ResponseSums& response, const Expectation& expectation);

// From every fold, and scaled as `fit` found right.
Filters final_filters(const FeatureSums& features, const ResponseSums& response, const Expectation& expectation,
                      const FilterFit& fit);

}  // namespace sidelight
