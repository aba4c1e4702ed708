#pragma once

#include "sidelight/guard/judge_training.hpp"

namespace sidelight::guard {

// One network on the paper's preprocessing, in place of the default detector.
struct PaperOptions {
  // The paper's N and D, unless the network is given.
  std::size_t layers = 5;
  std::size_t units = 128;
  std::optional<nn::Network> network{};
  // The readings in a block, and the number of blocks. One follows from the other; with neither, there are 1,000
  // blocks.
  std::optional<std::size_t> window{};
  std::optional<std::size_t> steps{};

  nn::Network resolved_network() const;
};

struct EnrolmentOptions {
  std::optional<PaperOptions> paper{};
  // Each replaces every network's own choice.
  std::optional<std::size_t> epochs{};
  std::optional<std::size_t> batch_size{};
  std::optional<double> learning_rate{};
  std::uint64_t seed = 0;
};

// The victim of each training and validation trace.
struct Victims {
  std::vector<std::string> names;
  std::vector<std::uint32_t> of_training;
  std::vector<std::uint32_t> of_validation;
};

// Trains the judges and weighs them. The detector then lacks its surroundings, its thresholds and most of its origin.
Detector enrol(const Syllabus& traces, const Victims& victims, const EnrolmentOptions& options, const Runtime& runtime);

}  // namespace sidelight::guard
