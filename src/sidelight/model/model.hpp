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
  // The byte of the round key, if every profiling trace had the same one.
  std::optional<std::uint8_t> fixed_key_byte;

  nn::Plan plan() const { return {network, standardisation.samples(), target.classes()}; }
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
