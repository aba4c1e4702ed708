#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "sidelight/nn/plan.hpp"

namespace sidelight::testbed {

using Pixels = std::vector<std::uint8_t>;
using Image = std::span<const std::uint8_t>;

// Grey images of one size.
struct Images {
  std::string name;
  nn::Shape shape;
  Pixels pixels{};
  // Empty where the images serve only as queries.
  std::vector<std::uint8_t> labels{};

  std::size_t count() const { return pixels.size() / shape.size(); }
  std::size_t classes() const;
  Image image(std::size_t index) const { return std::span(pixels).subspan(index * shape.size(), shape.size()); }
  std::span<std::uint8_t> edit(std::size_t index) {
    return std::span(pixels).subspan(index * shape.size(), shape.size());
  }
  void add(Image image, std::uint8_t label);
  Images slice(std::size_t first, std::size_t count) const;
};

// Reads an IDX file, gzipped or not. A folder stands for its `train-images…` file.
Images read_images(const std::filesystem::path& path);

// If `labels` is empty, they are in the file that is named as MNIST's are, with `labels-idx1` for `images-idx3`.
Images read_labelled_images(const std::filesystem::path& path, const std::filesystem::path& labels);

}  // namespace sidelight::testbed
