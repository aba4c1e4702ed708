#pragma once

#include <string>
#include <vector>

#include "sidelight/model/model.hpp"
#include "sidelight/workflow/screening.hpp"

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
  // A byte to learn under the true key or, for a control, under the key at an offset from it.
  struct Hypothesis {
    std::size_t byte;
    std::uint8_t offset = 0;
  };

  Profiler(Screened screened, const ProfileOptions& options, const Runtime& runtime);

  Model make_model(const std::string& simulation);
  std::vector<Predictor> train(std::span<const Hypothesis> hypotheses, std::string_view stage);

  const KnownTraces& validation() const { return validation_; }
  TraceStream& validation_stream() { return data_.validation; }

 private:
  KnownTraces known_;
  LeftOut left_out_;
  const ProfileOptions& options_;
  const Runtime& runtime_;
  nn::Plan plan_;
  nn::TrainingData data_;
  KnownTraces validation_;
};

}  // namespace sidelight
