#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/nn/training.hpp"
#include "sidelight/traces/transforms/transform.hpp"

namespace sidelight {

// A network over standardised samples. A template or a projection is stored as one too, with a first layer that is
// linear.
struct Member {
  // The candidate that it came from.
  std::string name;
  // That of its predictor or share, or the Hamming weight of that.
  Leakage leakage;
  // Whether it takes the traces after the model's alignment.
  bool aligned;
  nn::Network network;
  // A template has no history.
  nn::TrainedNetwork trained;
  EffectivePrior prior;
  double weight = 1;
  std::size_t share = 0;

  nn::Plan plan(std::size_t samples) const { return {network, samples, Target{leakage}.classes()}; }
};

enum class Fate { kept, weaker, learns_text };

inline constexpr auto fate_names = make_names<Fate>(
    "outcome", {{"kept", Fate::kept}, {"weaker", Fate::weaker}, {"learns the text", Fate::learns_text}});

// Something that the search tried: a leakage model, or a candidate for one byte.
struct Trial {
  std::string name;
  // For each trace, on profiling traces that it did not learn from.
  double bits;
  Fate fate;
};

// What tells one key byte: the weighted sum of its members' log-likelihoods. With shares there is such a sum for each,
// and the target is their XOR.
struct Predictor {
  Target target;
  std::vector<Member> members;
  // The labels' frequencies in training.
  EffectivePrior prior;
  // Values of the round key's byte that many profiling traces had; none if the key was random.
  std::vector<std::uint8_t> common_key_bytes;
  std::vector<Trial> candidates{};
  // Whether it was seen to beat models profiled under wrong keys.
  bool passed_control = false;

  std::size_t shares() const { return members.empty() ? 1 : members.back().share + 1; }
  // Whether every candidate learned the text, so that one was kept only to give curves.
  bool learns_text() const;
};

// Traces that were not used, by the reason.
struct LeftOut {
  std::size_t flat = 0;
  std::size_t wild = 0;
  std::size_t fixed_text = 0;
  // The place in the file of the first flat or wild one.
  std::size_t first_faulty = 0;

  // Empty if there are none.
  std::string describe() const;
};

// Where a model came from.
struct Provenance {
  std::string sidelight_version;
  // Without its folder.
  std::string trace_file;
  // How the profiling traces were simulated; empty for measured ones.
  std::string simulation;
  std::size_t training_traces = 0;
  std::size_t validation_traces = 0;
  // The length of the cipher key.
  std::size_t key_bytes = 0;
  nn::TrainingOptions training;
  int threads = 1;
  // Of profiling traces from the first to the last, by which an attack on the same traces is noticed.
  std::vector<std::uint64_t> fingerprints{};
  // The place of the last one in its file.
  std::size_t last_trace = 0;
  LeftOut left_out{};
  // Of the search; absent if one network was asked for.
  std::optional<std::size_t> effort{};
  // Empty if the leakage model was given.
  std::vector<Trial> leakages{};
  // Whether the search chose the transforms.
  bool found_windows = false;
  // Whether the key of the labels failed to turn the plaintexts into the ciphertexts.
  bool key_contradicted = false;
  // The file, without its folder, of a network or of probabilities that were made elsewhere. Nothing is then known of
  // the profiling, and for probabilities the predictors have no members.
  std::string foreign{};
  // Whether it was not said which key byte that network is for.
  bool any_byte = false;

  std::size_t profiling_traces() const { return training_traces + validation_traces; }
};

// An alignment, and the standardisation of the traces that it gives.
struct AlignedInput {
  Alignment alignment;
  Standardisation standardisation;
};

// Predictors for different bytes, under one leakage model and trace length.
struct Model {
  Provenance provenance;
  Standardisation standardisation;
  std::optional<AlignedInput> aligned;
  std::vector<Predictor> predictors;
  // They come before all the rest.
  Transforms transforms{};

  const Leakage& leakage() const { return predictors.front().target.leakage; }
  std::size_t samples() const { return standardisation.samples(); }
  std::size_t recorded_samples() const { return transforms.empty() ? samples() : transforms.front().samples; }
  const Standardisation& standardisation_for(const Member& member) const {
    return member.aligned ? aligned.value().standardisation : standardisation;
  }
};

// What stands in for the frequencies of labels that were never seen: natural ones, or equal ones if it was `balanced`.
Predictor foreign_predictor(const Target& target, bool balanced);

// Drops the predictors for other bytes, unless `bytes` is empty. Throws if one of them has none; `name` is what the
// error calls the model. A model for any byte must be given one.
void keep_bytes(Model& model, std::span<const std::size_t> bytes, const std::string& name);

}  // namespace sidelight
