#pragma once

#include <variant>

#include "sidelight/testbed/gallery.hpp"
#include "sidelight/testbed/victim.hpp"
#include "sidelight/workflow/probabilities.hpp"

// Networks from other frameworks, and models for them.
namespace sidelight {

struct Importing {
  // Keras's HDF5, or ONNX.
  std::filesystem::path file{};
  // The network takes (x − mean) / deviation. Each is a number, or a file or held array with one for each sample.
  std::string mean{};
  std::string deviation{};
  ForeignLabels labels{};
  // A network that takes images becomes a victim whatever this says.
  bool as_victim = false;
  testbed::GalleryFiles gallery{};
  double min_accuracy = testbed::VictimOptions{}.min_accuracy;
};

struct ImportedVictim {
  testbed::Victim victim;
  testbed::Gallery gallery;
};

std::variant<Model, ImportedVictim> import_network(const Importing& options, const ReadOptions& reading);

// Writes ONNX. With `bytes`, only those key bytes.
void export_model(Model model, std::span<const std::size_t> bytes, const std::string& name,
                  const std::filesystem::path& out);
// From a model's file, or a victim's.
void export_file(const std::filesystem::path& path, std::span<const std::size_t> bytes,
                 const std::filesystem::path& out);

}  // namespace sidelight
