#include "sidelight/testbed/victim_file.hpp"

#include <fmt/format.h>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/version.hpp"
#include "sidelight/model/archive.hpp"
#include "sidelight/testbed/quantisation.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"

namespace sidelight::testbed {
namespace {

constexpr ArchiveKind victim_kind{"victim", 1, "sidelight guard queries"};

std::string group_of(std::size_t pass) { return fmt::format("passes/{}/", pass); }

std::uint64_t hash_of(const Images& images) {
  Hash hash;
  for (const std::uint8_t pixel : images.pixels) hash.add(pixel);
  return hash.value();
}

nn::Network network_of(const Json& manifest) {
  const std::string layers = manifest.at("network");
  return layers.empty() ? nn::Network{} : nn::parse_network(layers);
}

nn::Plan plan_of(const Json& manifest) {
  return {network_of(manifest), nn::Shape{manifest.at("rows"), 1, manifest.at("columns")}, manifest.at("classes")};
}

Classifier read_trained(const Json& manifest, const ArchiveReader& archive) {
  Classifier trained{plan_of(manifest), archive.read<float>("parameters")};
  if (trained.parameters.size() != trained.plan.parameters())
    archive.fail_damaged("its arrays do not fit its description");
  return trained;
}

IntegerNetwork read_deployed(const Json& manifest, const ArchiveReader& archive) {
  IntegerNetwork network = map_to_accelerator(plan_of(manifest));
  for (std::size_t i = 0; i < network.size(); ++i) {
    IntegerLayer& layer = network[i];
    layer.multiplier = manifest.at("passes").at(i).at("multiplier");
    layer.shift = manifest.at("passes").at(i).at("shift");
    if (!layer.has_weights()) continue;
    layer.weights = archive.read<std::int8_t>(group_of(i) + "weights");
    layer.offsets = archive.read<std::int32_t>(group_of(i) + "offsets");
    if (layer.offsets.size() != layer.output.channels || layer.shift == 0 || layer.shift > 62 ||
        layer.weights.size() != layer.output.channels * layer.taps() * layer.input.channels) {
      archive.fail_damaged("its arrays do not fit its description");
    }
  }
  return network;
}

}  // namespace

void save_victim(const Victim& victim, const Gallery& gallery, const std::filesystem::path& path) {
  AtomicFile output(path);
  write_victim(victim, gallery, output);
  output.commit();
}

void write_victim(const Victim& victim, const Gallery& gallery, AtomicFile& output) {
  write_archive(output, victim_kind, [&](ArchiveWriter& archive) {
    const Images images = gallery.for_victims();
    Json manifest{{"sidelight_version", version},
                  {"network", nn::describe(victim.network)},
                  {"rows", images.shape.length},
                  {"columns", images.shape.breadth},
                  {"classes", images.classes()},
                  {"accuracy", victim.accuracy},
                  {"seed", victim.seed},
                  {"images", std::filesystem::path(images.name).filename().string()},
                  {"images_hash", hash_of(images)},
                  {"poisoned", victim.poisoned}};
    archive.write("parameters", victim.trained.parameters);
    for (std::size_t i = 0; const IntegerLayer& layer : victim.deployed) {
      constexpr std::array kinds{"convolution", "dense", "pool", "relu"};
      manifest["passes"].push_back({{"kind", kinds.at(static_cast<std::size_t>(layer.kind))},
                                    {"window", {layer.window_rows, layer.window_columns}},
                                    {"padding", layer.padding},
                                    {"output", {layer.output.length, layer.output.breadth, layer.output.channels}},
                                    {"relu", layer.relu},
                                    {"multiplier", layer.multiplier},
                                    {"shift", layer.shift}});
      const std::string group = group_of(i++);
      if (!layer.has_weights()) continue;
      archive.write(group + "weights", layer.weights);
      archive.write(group + "offsets", layer.offsets);
    }
    return manifest;
  });
}

Victim load_victim(const std::filesystem::path& path, const Gallery& gallery) {
  const Images images = gallery.for_victims();
  std::vector<Victim> loaded;
  load_archive(path, victim_kind, [&](const Json& manifest, const ArchiveReader& archive) {
    if (manifest.at("images_hash") != hash_of(images)) {
      throw Error(path.string(), fmt::format("learned other images ({:.80}); give the same --images as then",
                                             manifest.at("images").get<std::string>()));
    }
    const std::uint64_t seed = manifest.at("seed");
    loaded.emplace_back(network_of(manifest), read_trained(manifest, archive), read_deployed(manifest, archive),
                        Backdoors(images, {seed, Stream::triggers}), manifest.at("accuracy"), seed,
                        manifest.value("poisoned", true));
  });
  return std::move(loaded.front());
}

Victim open_victim(const std::filesystem::path& path, const Gallery& gallery, double min_accuracy, std::uint64_t seed) {
  if (is_directory(path)) return load_victim(path / "victim.h5", gallery);
  if (!exists(path) || !sidelight_kind(path).empty()) return load_victim(path, gallery);
  return adopt_victim(exchange::read_network(path), path.string(), gallery.for_victims(), min_accuracy, seed);
}

Json victim_manifest(const std::filesystem::path& path) {
  Json found;
  load_archive(path, victim_kind,
               [&](const Json& manifest, const ArchiveReader& archive) { read_deployed(found = manifest, archive); });
  return found;
}

Classifier load_trained(const std::filesystem::path& path) {
  std::optional<Classifier> trained;
  load_archive(path, victim_kind,
               [&](const Json& manifest, const ArchiveReader& archive) { trained = read_trained(manifest, archive); });
  return std::move(trained).value();
}

IntegerNetwork load_deployed(const std::filesystem::path& path) {
  IntegerNetwork network;
  load_archive(path, victim_kind,
               [&](const Json& manifest, const ArchiveReader& archive) { network = read_deployed(manifest, archive); });
  return network;
}

}  // namespace sidelight::testbed
