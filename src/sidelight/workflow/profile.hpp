#pragma once

#include <string>
#include <vector>

#include "sidelight/model/model.hpp"
#include "sidelight/workflow/known_traces.hpp"

namespace sidelight {

struct ProfileOptions {
  Leakage leakage = Leakage::sbox_hw;
  std::vector<std::size_t> bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  nn::Network network = nn::parse_network("ascad");
  nn::TrainingOptions training{};
};

// Trains a network for each key byte on the profiling traces.
Model profile(const TraceInput& input, const ProfileOptions& options, const Runtime& runtime);

// Profiling traces made ready for training. The last tenth chooses the epoch and is not trained on.
class Profiler {
 public:
  // A byte to learn under the true key or, for a control, under a wrong one.
  struct Hypothesis {
    std::size_t byte;
    std::optional<std::uint8_t> wrong_key{};
  };

  Profiler(const KnownTraces& known, const ProfileOptions& options, const Runtime& runtime);

  Model make_model(const std::string& simulation);
  std::vector<Predictor> train(std::span<const Hypothesis> hypotheses, std::string_view stage);

  TraceStream& validation_traces() { return data_.validation; }
  const ByteRows& validation_texts() const { return validation_texts_; }

 private:
  const KnownTraces& known_;
  const ProfileOptions& options_;
  const Runtime& runtime_;
  nn::Plan plan_;
  nn::TrainingData data_;
  ByteRows validation_texts_;
};

}  // namespace sidelight
