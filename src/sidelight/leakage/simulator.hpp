#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sidelight/core/names.hpp"
#include "sidelight/leakage/aes.hpp"

namespace sidelight {

// What the simulated device's power depends on, beside unrelated bytes and noise.
enum class SimulatedLeak { sbox, last_round, text, none };

inline constexpr auto simulated_leak_names =
    make_names<SimulatedLeak>("leak", {{"sbox", SimulatedLeak::sbox},
                                       {"last-round", SimulatedLeak::last_round},
                                       {"text", SimulatedLeak::text},
                                       {"none", SimulatedLeak::none}});

struct AesDevice {
  std::size_t samples = 400;
  SimulatedLeak leak = SimulatedLeak::sbox;
  // The key bytes that are handled inside the trace.
  std::vector<std::size_t> bytes{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  // First-order Boolean masking: the mask and the masked value are handled in place of the value.
  bool masked = false;
  // The standard deviation of white noise, in counts. One bit adds 2 counts at the peak of its cycle.
  double noise = 6;
  // The most idle cycles at each of ten places in the program.
  std::size_t delay = 0;
  // The most samples by which a whole trace is shifted.
  std::size_t desync = 0;

  std::string describe() const;
};

struct Encryption {
  aes::Block plaintext{};
  aes::Block ciphertext{};
  aes::Block masks{};
  std::uint32_t desync = 0;
};

// A small processor that handles one byte in each clock cycle. A cycle draws a pulse whose height is its instruction's
// level plus the byte's Hamming weight. The program and its levels depend only on the device, so captures under
// different seeds and keys come from the same chip.
class AesSimulator {
 public:
  explicit AesSimulator(AesDevice device);

  // Encrypts a random plaintext and writes its trace. The result depends on nothing but the arguments.
  Encryption capture(std::span<const aes::Block> round_keys, std::uint64_t seed, std::uint64_t index,
                     std::span<std::int8_t> trace) const;

 private:
  struct Instruction {
    float level = 0;
    // Which of the leaking values it handles; an unrelated byte if negative.
    int value = -1;
  };

  std::vector<std::uint8_t> leaking_values(const Encryption& encryption, std::span<const aes::Block> round_keys) const;

  AesDevice device_;
  std::vector<float> pulse_;
  std::vector<Instruction> program_;
};

}  // namespace sidelight
