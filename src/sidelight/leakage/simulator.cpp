#include "sidelight/leakage/simulator.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/random/normal_distribution.hpp>
#include <cmath>
#include <utility>

#include "sidelight/core/random.hpp"

namespace sidelight {
namespace {

constexpr float counts_per_bit = 2;
constexpr float baseline = -30;
constexpr float idle_level = 20;
constexpr float lowest_level = 30;
constexpr float highest_level = 70;
constexpr std::size_t delay_places = 10;
constexpr std::size_t longest_cycle = 25;
// Each value is written to a register and then read from it.
constexpr std::size_t uses = 2;

}  // namespace

std::string AesDevice::describe() const {
  return fmt::format("simulated AES: leak {}, bytes {}, {}, noise {}, delay {}, desync {}",
                     simulated_leak_names.of(leak),
                     bytes.size() == aes::block_bytes ? "all" : fmt::format("{}", fmt::join(bytes, ",")),
                     masked ? "masked" : "unmasked", noise, delay, desync);
}

AesSimulator::AesSimulator(AesDevice device) : device_(std::move(device)) {
  const std::size_t values = leaking_values({}, std::vector<aes::Block>(1)).size();
  // An unrelated byte between the uses. Delays take at most half the trace, and no shift pushes a use out of it.
  const std::size_t fewest_cycles =
      std::max(2 * uses * values + 1, delay_places * device_.delay) + delay_places * device_.delay;
  if (device_.samples < fewest_cycles + device_.desync) {
    throw UsageError(
        fmt::format("this device needs at least {} samples, not {}; raise --samples, or simulate fewer bytes or "
                    "shorter delays",
                    fewest_cycles + device_.desync, device_.samples));
  }
  const std::size_t usable = device_.samples - device_.desync;
  pulse_.resize(std::min(usable / fewest_cycles, longest_cycle));
  for (std::size_t age = 0; age < pulse_.size(); ++age) pulse_[age] = std::exp(-3.0 * age / pulse_.size());

  program_.resize(usable / pulse_.size() - delay_places * device_.delay);
  Random random(0, Stream::simulated_device);
  for (Instruction& instruction : program_) {
    instruction.level = std::lerp(lowest_level, highest_level, random.uniform());
  }
  for (std::size_t use = 0; use < uses * values; ++use) {
    program_[(use + 1) * program_.size() / (uses * values + 1)].value = static_cast<int>(use / uses);
  }
}

std::vector<std::uint8_t> AesSimulator::leaking_values(const Encryption& encryption,
                                                       std::span<const aes::Block> round_keys) const {
  const aes::Block& plaintext = encryption.plaintext;
  const aes::Block& ciphertext = encryption.ciphertext;
  std::vector<std::uint8_t> values;
  for (const std::size_t byte : device_.bytes) {
    const auto handle = [&](std::uint8_t value) {
      if (device_.masked) values.push_back(encryption.masks[byte]);
      values.push_back(value ^ encryption.masks[byte]);
    };
    if (device_.leak == SimulatedLeak::sbox) handle(aes::sbox[plaintext[byte] ^ round_keys.front()[byte]]);
    if (device_.leak == SimulatedLeak::last_round) {
      handle(aes::inverse_sbox[ciphertext[byte] ^ round_keys.back()[byte]] ^ ciphertext[aes::shifted_from(byte)]);
    }
    if (device_.leak == SimulatedLeak::text) values.insert(values.end(), {plaintext[byte], ciphertext[byte]});
  }
  return values;
}

Encryption AesSimulator::capture(std::span<const aes::Block> round_keys, std::uint64_t seed, std::uint64_t index,
                                 std::span<std::int8_t> trace) const {
  Random random(seed, Stream::simulated_trace, index);
  Encryption encryption;
  std::ranges::generate(encryption.plaintext, std::ref(random));
  if (device_.masked) std::ranges::generate(encryption.masks, std::ref(random));
  encryption.ciphertext = aes::encrypt(round_keys, encryption.plaintext);
  encryption.desync = random.below(device_.desync + 1);
  const std::vector<std::uint8_t> values = leaking_values(encryption, round_keys);

  boost::random::normal_distribution<float> noise(0, device_.noise);
  std::size_t written = 0;
  const auto draw_cycle = [&](float height, std::size_t from = 0) {
    for (std::size_t age = from; age < pulse_.size() && written < trace.size(); ++age) {
      trace[written++] = static_cast<std::int8_t>(
          std::lrint(std::clamp(baseline + height * pulse_[age] + noise(random), -128.0F, 127.0F)));
    }
  };
  draw_cycle(idle_level, pulse_.size() - encryption.desync % pulse_.size());
  while (written < encryption.desync) draw_cycle(idle_level);
  for (std::size_t cycle = 0, delays = 0; cycle < program_.size(); ++cycle) {
    if (cycle * delay_places >= delays * program_.size() && delays < delay_places) {
      ++delays;
      for (std::size_t idle = random.below(device_.delay + 1); idle > 0; --idle) draw_cycle(idle_level);
    }
    const Instruction& instruction = program_[cycle];
    const auto byte = static_cast<std::uint8_t>(instruction.value < 0 ? random() : values[instruction.value]);
    draw_cycle(instruction.level + counts_per_bit * (std::popcount(byte) - 4));
  }
  while (written < trace.size()) draw_cycle(idle_level);
  return encryption;
}

}  // namespace sidelight
