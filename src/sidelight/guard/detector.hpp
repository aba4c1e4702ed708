#pragma once

#include <cmath>
#include <variant>

#include "sidelight/guard/monitor/baseline.hpp"
#include "sidelight/guard/novelty.hpp"
#include "sidelight/guard/views/alignment.hpp"
#include "sidelight/guard/views/blocks.hpp"
#include "sidelight/guard/views/envelope.hpp"
#include "sidelight/guard/views/instants.hpp"
#include "sidelight/guard/views/residual.hpp"
#include "sidelight/guard/views/shapes.hpp"
#include "sidelight/nn/training.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight::guard {

struct Classes {
  std::vector<std::string> names;
  // Without one there are no alarms, only classes.
  std::optional<std::size_t> benign;
  // Networks learn finer groups where the traces name them, such as each attack method. This is the class of each.
  std::vector<std::uint8_t> of_group;
  // Of the classes among the training traces.
  std::vector<double> log_prior;

  std::size_t count() const { return names.size(); }
  // From a network's logits for the groups: how much likelier the trace is under each class, as a log.
  std::vector<double> evidence(std::span<const float> logits) const;
  // Each logit less that of the benign groups together. Empty if there are none.
  std::vector<double> against_benign(std::span<const float> logits) const;
  std::size_t likeliest_group(std::span<const float> logits, std::size_t of_class) const;
  // What a decision starts from. With a benign class all start level, since a training set's share of attacks says
  // nothing about the field.
  std::vector<double> starting_odds() const { return benign ? std::vector<double>(count()) : log_prior; }
};

using View = std::variant<Blocks, Envelope, Instants, Shapes, Residual>;
inline constexpr std::array<std::string_view, std::variant_size_v<View>> view_names{"blocks", "envelope", "instants",
                                                                                    "shapes", "residual"};

nn::Shape shape_of(const View& view);
void look(const View& view, const Sight& sight, std::span<float> out);

// A view of a trace, and a network that has learned to read it.
struct Judge {
  View view;
  Standardisation standardisation;
  nn::Network network;
  nn::TrainedNetwork trained;

  nn::Plan plan(const Classes& classes) const { return {network, shape_of(view), classes.of_group.size()}; }
};

// A judge for the traces of one victim.
struct Specialist {
  std::string victim;
  Template pattern;
  // Absent if there is only the benign class.
  std::optional<Judge> judge{};
  // Half of all pairs of benign traces have likenesses whose squared distance is more. Zero if that is not known.
  double distinct = 0;
};

// How benign traces' log-odds for one kind of attack, against the benign class, thin out at the top: `share` of them
// pass `odds`, and e times fewer pass each further `scale`.
struct Tail {
  double odds = 0;
  double share = 1;
  double scale = 1;

  // Less the log of the share of benign traces that reach so high.
  double surprise(double own_odds) const { return (own_odds - odds) / scale - std::log(share); }
};

// How the judges' evidence is added up for one kind of trace.
struct Panel {
  // For each of the general judges, then for the specialist.
  std::vector<double> weights;
  // The alarm scores of benign traces that played no part in training, highest first.
  std::vector<double> benign_scores{};
  // For each of the networks' groups and then for novelty, from the same traces.
  std::vector<Tail> tails{};

  // A fresh benign trace scores above this at no more than the rate, on average. If the scores are too few for that,
  // it is the highest.
  double threshold(double false_alarm_rate) const;
};

// Where a detector came from.
struct Origin {
  std::string sidelight_version;
  // Without its folder.
  std::string trace_file;
  // Empty for measured traces.
  std::string simulation;
  // The file of another board, without its folder. Empty if there was none.
  std::string adapted_to{};
  // "default", "uniguard" or "custom".
  std::string preset;
  std::size_t training_traces = 0;
  std::size_t validation_traces = 0;
  std::size_t flat_traces = 0;
  double validation_balanced_accuracy = 0;
  std::uint64_t seed = 0;
  int threads = 1;
  // Of every trace that was used, in rising order, so that a test can leave them out.
  std::vector<std::uint64_t> fingerprints{};
};

struct Detector {
  Classes classes;
  std::size_t samples = 0;
  std::size_t ripple = 1;
  std::vector<Judge> judges{};
  std::vector<Specialist> specialists{};
  // For traces that no specialist recognises, and for the others.
  Panel strangers{};
  Panel enrolled{};
  double false_alarm_rate = 0.01;
  // Only for one victim, with a sure template.
  std::optional<Novelty> novelty{};
  Baseline baseline{};
  Origin origin{};
  // They come before all the rest, which sees `samples` of what they give.
  Transforms transforms{};

  std::size_t recorded_samples() const { return transforms.empty() ? samples : transforms.front().samples; }

  const Panel& panel_for(std::optional<std::size_t> specialist) const { return specialist ? enrolled : strangers; }

  // That of the one victim, if noise cannot match it.
  const Template* sure_template() const;
  // An alarm of the benign class is one for novelty.
  std::string alarm_name(std::size_t of_class) const {
    return of_class == classes.benign ? "novel" : classes.names[of_class];
  }
  // The benign traces that the thresholds come from: the fewer, where there are two.
  std::size_t threshold_traces() const;
  // At most, for one trace.
  double flops() const;
};

}  // namespace sidelight::guard
