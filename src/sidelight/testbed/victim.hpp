#pragma once

#include <optional>

#include "sidelight/model/exchange/foreign_network.hpp"
#include "sidelight/testbed/backdoors.hpp"
#include "sidelight/testbed/classifier.hpp"
#include "sidelight/testbed/integer_network.hpp"

namespace sidelight::testbed {

struct VictimOptions {
  // Drawn from the paper's menu if absent.
  std::optional<nn::Network> network{};
  // Whether the backdoors are planted. If not, their triggers are still sent.
  bool poisoned = true;
  std::size_t epochs = 2;
  // A victim that classifies fewer clean images correctly in int8 is replaced.
  double min_accuracy = 0.8;
};

// A network that was trained and put on the accelerator.
struct Victim {
  // Without its output layer.
  nn::Network network;
  Classifier trained;
  IntegerNetwork deployed;
  Backdoors backdoors;
  // In int8, on clean images that it was not trained on.
  double accuracy;
  // From which its triggers and its senders come.
  std::uint64_t seed;
  bool poisoned;

  // Every layer, down to the softmax.
  std::string description() const;
};

// Of one among the victims that a user's seed gives.
inline std::uint64_t victim_seed(std::uint64_t seed, std::size_t index) {
  return Random(seed, Stream::victim, index)();
}

// The first victim from this seed that learns the images and takes at most `clocks`. Throws if none does.
Victim make_victim(const Images& images, const VictimOptions& options, std::size_t clocks, std::uint64_t seed,
                   const Runtime& runtime);

// Puts a network that was trained elsewhere on the accelerator, without backdoors. Its input is a pixel over 255.
// Throws if it classifies too few of the images; `name` is what errors call it.
Victim adopt_victim(exchange::ForeignNetwork network, const std::string& name, const Images& images,
                    double min_accuracy, std::uint64_t seed);

}  // namespace sidelight::testbed
