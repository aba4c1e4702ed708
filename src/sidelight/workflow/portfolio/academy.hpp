#pragma once

#include <map>

#include "sidelight/leakage/templates.hpp"
#include "sidelight/model/model.hpp"
#include "sidelight/nn/weighing.hpp"
#include "sidelight/workflow/portfolio/frame.hpp"
#include "sidelight/workflow/portfolio/options.hpp"

namespace sidelight {

// The ways to make a candidate, cheapest first. docs/search.md describes them.
enum class Recipe { regression, pooled, directions, pairs, components, dense, wide, convolution, given };

inline constexpr auto recipe_names = make_names<Recipe>("candidate", {{"regression template", Recipe::regression},
                                                                      {"pooled template", Recipe::pooled},
                                                                      {"networks on directions", Recipe::directions},
                                                                      {"networks on pairs", Recipe::pairs},
                                                                      {"networks on components", Recipe::components},
                                                                      {"dense network", Recipe::dense},
                                                                      {"wide network", Recipe::wide},
                                                                      {"convolutional network", Recipe::convolution},
                                                                      {"network", Recipe::given}});

constexpr bool is_template(Recipe recipe) { return recipe <= Recipe::pooled; }

struct Candidate {
  // Several seeds, whose weights add up to 1; none if the recipe found nothing to learn from.
  std::vector<Member> members{};
  // On the validation traces, by a model that did not learn from them.
  Matrix evidence{};
  // Of a template by cross-validation; of a network, calibrated, on the validation traces.
  Strength strength{};
};

// How far evidence, with these weights, predicts the hearing's classes better than their frequencies do.
Strength strength_of(std::span<const Matrix> evidence, std::span<const double> weights, const nn::Hearing& hearing);

// Makes candidates for one leakage model, and keeps them.
class Academy {
 public:
  struct Order {
    std::size_t byte;
    std::uint8_t offset = 0;
    // A network that has not half of this after a few epochs, and at least so many, is given up.
    double bits_to_beat = 0;
    std::size_t probation = 0;
  };

  // Convolutions learn from `recorded`, and the others from `frame`.
  Academy(Frame& frame, Frame& recorded, const KnownTraces& known, Leakage leakage, const ProfileOptions& options,
          const Runtime& runtime);

  // Makes those that are not there yet, sharing the passes over the traces.
  void train(Recipe recipe, std::vector<Order> orders);
  const Candidate& candidate(Recipe recipe, std::size_t byte, std::uint8_t offset = 0) const {
    return made_.at({recipe, byte, offset});
  }

  // The labels' frequencies in training, and the labels of the validation traces.
  EffectivePrior prior(std::size_t byte, std::uint8_t offset = 0) const;
  nn::Hearing hearing(std::size_t byte, std::uint8_t offset = 0) const;

 private:
  using Key = std::tuple<Recipe, std::size_t, std::uint8_t>;

  // How a template was fitted under the true key; wrong keys get the same.
  struct TemplateChoice {
    Features* features;
    Basis basis;
    Expectation expectation;
  };

  // How networks of one kind are trained.
  struct Syllabus {
    Recipe recipe;
    nn::Network network;
    Leakage leakage;
    std::size_t seeds;
    nn::TrainingOptions training;
    std::size_t probation;
  };

  void fit_templates_on(Features& features, Recipe recipe, std::span<const Order> orders);
  Syllabus syllabus_for(Recipe recipe) const;
  std::vector<Matrix> directions_for(std::span<const Order> orders);
  std::vector<Matrix> pairs_for(std::span<const Order> orders);
  void train_on_own_features(const Syllabus& syllabus, std::span<const Order> orders, std::vector<Matrix> weights);
  void train_networks(const Syllabus& syllabus, Features& features, bool aligned, std::span<const Order> orders,
                      const Runtime& runtime);

  Frame& frame_;
  Frame& recorded_;
  const KnownTraces& known_;
  Leakage leakage_;
  const ProfileOptions& options_;
  const Runtime& runtime_;
  std::map<Key, Candidate> made_;
  std::map<Key, TemplateChoice> choices_;
  // What a candidate takes from the samples, as the training traces gave it.
  std::map<Key, Matrix> projections_;
};

}  // namespace sidelight
