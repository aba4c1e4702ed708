#pragma once

#include "sidelight/leakage/features.hpp"
#include "sidelight/leakage/response.hpp"
#include "sidelight/leakage/strength.hpp"

// Where the label changes the covariance of the traces. That is how masking leaks: each share alone says nothing, and
// their product does.
namespace sidelight {

struct Curvature {
  // By cross-validation.
  Strength strength;
  // [direction][component], each of unit variance, from the training traces.
  Matrix directions;
};

// The principal Hessian directions (Li, 1992) among the leading components. Cross-validation picks how many of those to
// use, up to `most_components`.
std::vector<Curvature> find_curvature(Features& components, Encryptions encryptions,
                                      std::span<const Hypothesis> hypotheses, std::size_t most_components,
                                      const Runtime& runtime);

// For each hypothesis, the samples whose product with another sample follows the label beyond chance; often none. This
// finds shares that are too faint to make a component. Of a long trace, the 1,024 samples that vary most are tried.
std::vector<std::vector<std::uint32_t>> find_pairs(Features& samples, Encryptions encryptions,
                                                   std::span<const Hypothesis> hypotheses, const Runtime& runtime);

}  // namespace sidelight
