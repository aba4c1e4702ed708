#include "sidelight/workflow/simulate_aes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/traces/formats/ets_writer.hpp"

namespace sidelight {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{8} << 20U;

std::vector<std::uint8_t> random_key(std::uint64_t seed, std::uint64_t index) {
  std::vector<std::uint8_t> key(aes::block_bytes);
  std::ranges::generate(key, Random(seed, Stream::simulated_key, index));
  return key;
}

// Some rows of each of the file's tables.
class Chunk {
 public:
  Chunk(const EtsContents& contents, std::size_t rows) : shapes_(contents.tables()) {
    for (const auto& [name, shape] : shapes_) bytes_[name].resize(rows * shape.row_bytes());
  }

  // Tables that the file does not have are passed over.
  void put(const std::string& name, std::size_t row, std::span<const std::byte> values) {
    if (const auto table = bytes_.find(name); table != bytes_.end()) {
      std::ranges::copy(values, &table->second[row * values.size()]);
    }
  }

  void append_to(EtsWriter& writer, std::size_t rows) const {
    for (const auto& [name, shape] : shapes_) {
      writer.append(name, {bytes_.at(name).data(), shape.type, rows, shape.width});
    }
  }

 private:
  std::map<std::string, TableShape> shapes_;
  std::map<std::string, std::vector<std::byte>> bytes_;
};

EtsContents contents_of(const AesSimulation& simulation, std::size_t key_bytes) {
  const AesDevice& device = simulation.device;
  const TableShape block{simulation.traces, aes::block_bytes, NumberType::uint8};
  EtsContents contents{
      {simulation.traces, device.samples, NumberType::int8},
      {{"plaintext", block}, {"ciphertext", block}, {"key", {simulation.traces, key_bytes, NumberType::uint8}}},
      fmt::format("{}, seed {}", device.describe(), simulation.seed)};
  if (device.masked) contents.fields["masks"] = block;
  if (device.desync > 0) contents.fields["desync"] = {simulation.traces, 1, NumberType::uint32};
  return contents;
}

}  // namespace

AesSimulation aes_preset(std::string_view name) {
  const auto presets = make_names<AesSimulation>(
      "preset", {{"plain", {}},
                 {"ascad", {{.samples = 700, .bytes = {2}, .masked = true, .noise = 4}, 60'000}},
                 {"aes-rd", {{.samples = 3500, .bytes = {0}, .noise = 4, .delay = 12}, 50'000}}});
  return presets.parse(name);
}

void simulate_aes(const AesSimulation& simulation, const std::filesystem::path& out, const Runtime& runtime) {
  const AesSimulator simulator(simulation.device);
  const std::vector<std::uint8_t> fixed_key = simulation.key.empty() ? random_key(simulation.seed, 0) : simulation.key;
  const EtsContents contents = contents_of(simulation, simulation.random_keys ? aes::block_bytes : fixed_key.size());
  EtsWriter writer(out, contents);
  const std::size_t chunk_rows =
      std::clamp<std::size_t>(chunk_bytes / (simulation.device.samples + 64), 1, simulation.traces);
  Chunk chunk(contents, chunk_rows);
  for (std::size_t first = 0; first < simulation.traces; first += chunk_rows) {
    runtime.progress("Simulating", first, simulation.traces);
    const std::size_t rows = std::min(chunk_rows, simulation.traces - first);
    parallel_shares(runtime.threads, rows, [&](Share share) {
      std::vector<std::uint8_t> key = fixed_key;
      std::vector<aes::Block> round_keys = aes::round_keys(key);
      std::vector<std::int8_t> trace(simulation.device.samples);
      for (std::size_t row = share.first; row < share.last; ++row) {
        if (simulation.random_keys) {
          key = random_key(simulation.seed, first + row);
          round_keys = aes::round_keys(key);
        }
        const Encryption encryption = simulator.capture(round_keys, simulation.seed, first + row, trace);
        chunk.put("traces", row, std::as_bytes(std::span(trace)));
        chunk.put("key", row, std::as_bytes(std::span(key)));
        chunk.put("plaintext", row, std::as_bytes(std::span(encryption.plaintext)));
        chunk.put("ciphertext", row, std::as_bytes(std::span(encryption.ciphertext)));
        chunk.put("masks", row, std::as_bytes(std::span(encryption.masks)));
        chunk.put("desync", row, std::as_bytes(std::span(&encryption.desync, 1)));
      }
    });
    chunk.append_to(writer, rows);
  }
  runtime.throw_if_cancelled();
  writer.commit();
}

}  // namespace sidelight
