#pragma once

#include <filesystem>
#include <string>

#include "sidelight/core/runtime.hpp"
#include "sidelight/leakage/simulator.hpp"

namespace sidelight {

struct AesSimulation {
  AesDevice device{};
  std::size_t traces = 10'000;
  // Drawn from the seed if empty.
  std::vector<std::uint8_t> key{};
  // A fresh key for every trace.
  bool random_keys = false;
  std::uint64_t seed = 0;
};

// "plain" is unprotected. "ascad" and "aes-rd" have the sizes and the countermeasures of those public sets.
AesSimulation aes_preset(std::string_view name);

// Streams simulated traces to a file in the ETS layout, which says that they are simulated.
void simulate_aes(const AesSimulation& simulation, const std::filesystem::path& out, const Runtime& runtime);

}  // namespace sidelight
