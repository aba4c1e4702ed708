#pragma once

#include "sidelight/model/prediction.hpp"
#include "sidelight/nn/cpu/engine.hpp"

// Where in a trace an AES model finds its evidence.
namespace sidelight {

inline constexpr std::size_t most_points_drawn = 1000;

// The mean of each block of samples.
std::vector<double> block_means(std::span<const float> values, std::size_t block);
// Makes the largest 1, unless none is above 0.
void scale_to_one(std::vector<double>& values);

// Each sample times its gradient, added up over the members by their weights. Each is asked about the label that it
// favours most above its prior, which needs no key.
class Relevance {
 public:
  Relevance(const Model& model, const Predictor& predictor);

  // Whether it takes aligned traces. Members that take the others are left out.
  bool aligned() const { return aligned_; }
  // For each sample of one trace.
  std::vector<float> of(const Rows& trace);

 private:
  const Model& model_;
  bool aligned_;
  std::vector<std::pair<const Member*, nn::cpu::Engine>> engines_;
};

struct EvidenceMap {
  // The samples in each point.
  std::size_t block = 1;
  struct Byte {
    bool aligned;
    std::vector<double> mean_trace;
    // From 0 to 1.
    std::vector<double> relevance;
  };
  std::vector<Byte> bytes{};
};

// Means over a few hundred of the traces.
EvidenceMap map_evidence(const Model& model, ModelInput& traces, const Runtime& runtime);

}  // namespace sidelight
