#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/nn/training.hpp"

namespace sidelight {

// A trained network, with all that is needed to use it on other traces.
struct Predictor {
  Target target;
  Standardisation standardisation;
  nn::Network network;
  nn::TrainedNetwork trained;
  EffectivePrior prior;
  // Values of the round key's byte that many profiling traces had; none if the key was random.
  std::vector<std::uint8_t> common_key_bytes;

  nn::Plan plan() const { return {network, standardisation.samples(), target.classes()}; }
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
  std::vector<std::uint64_t> fingerprints;
  // The place of the last one in its file.
  std::size_t last_trace = 0;
  LeftOut left_out{};

  std::size_t profiling_traces() const { return training_traces + validation_traces; }
};

// Predictors for different bytes, under one leakage model and trace length.
struct Model {
  Provenance provenance;
  std::vector<Predictor> predictors;

  Leakage leakage() const { return predictors.front().target.leakage; }
  std::size_t samples() const { return predictors.front().standardisation.samples(); }
};

// Drops the predictors for other bytes. Throws if one of `bytes` has none; `name` is what the error calls the model.
void keep_bytes(Model& model, std::span<const std::size_t> bytes, const std::string& name);

}  // namespace sidelight
