#pragma once

#include "sidelight/leakage/filters.hpp"
#include "sidelight/leakage/response.hpp"

namespace sidelight {

// A Gaussian template with one covariance for all classes, in a few directions.
struct Template {
  // [direction][standardised sample]
  Matrix filters;
  // [class][direction], in units of each direction's deviation.
  Matrix means;
  // Within a class.
  Eigen::VectorXf variances;
};

struct TemplateRequest {
  Hypothesis hypothesis;
  Basis basis;
  // Cross-validation picks one.
  std::vector<Expectation> expectations;
};

struct TemplateFit {
  Strength strength;
  Expectation expectation;
  // The first has learned from every profiling trace.
  Template whole;
  Template without_validation;
};

// What is tried on such features: one expectation for a quick look, or all.
std::vector<Expectation> expectations_for(const Features& features, bool quick);

// Requests share their passes over the traces. With `strength_only` the templates themselves are left empty.
std::vector<TemplateFit> fit_templates(Features& features, Encryptions encryptions,
                                       std::span<const TemplateRequest> requests, bool strength_only,
                                       const Runtime& runtime);

}  // namespace sidelight
