#include "sidelight/testbed/images.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "sidelight/core/input_file.hpp"
#include "sidelight/core/text.hpp"

namespace sidelight::testbed {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_idx_bytes = 2'000'000'000;
// The triggers need this much room, and larger images would not fit the accelerator's buffer.
constexpr std::size_t smallest_side = 12;
constexpr std::size_t largest_side = 128;

struct IdxArray {
  std::vector<std::size_t> sizes;
  std::vector<std::uint8_t> bytes;
};

IdxArray read_idx(const fs::path& path, std::uint8_t dimensions, std::string_view content) {
  const std::string name = InputFile(path).name();
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), &gzclose);
  const auto read = [&](std::span<std::uint8_t> into) {
    if (gzfread(into.data(), 1, into.size(), file.get()) != into.size()) {
      throw Error(name, "is truncated or damaged; copy it again");
    }
  };
  std::array<std::uint8_t, 4> word{};
  read(word);
  if (word != std::array<std::uint8_t, 4>{0, 0, 8, dimensions}) {
    throw Error(name, fmt::format("is not an IDX file of {} in bytes; name one that is laid out as MNIST's", content));
  }
  IdxArray array;
  std::size_t total = 1;
  while (array.sizes.size() < dimensions) {
    read(word);
    std::size_t& size = array.sizes.emplace_back();
    for (const std::uint8_t byte : word) size = size << 8U | byte;
    total *= size;
    if (total == 0 || total > max_idx_bytes) {
      throw Error(name, "claims to be empty, or larger than 2 GB; repair its header, or use part of it");
    }
  }
  // In pieces, so that a wrong count allocates no more than the file holds.
  while (array.bytes.size() < total) {
    const std::size_t piece = std::min<std::size_t>(total - array.bytes.size(), 1U << 24U);
    array.bytes.resize(array.bytes.size() + piece);
    read(std::span(array.bytes).last(piece));
  }
  // Reading past the end also verifies gzip's checksum.
  int status = Z_OK;
  const bool more = gzgetc(file.get()) != -1;
  gzerror(file.get(), &status);
  if (more || status != Z_OK) throw Error(name, "is damaged, or longer than its header says; copy it again");
  return array;
}

fs::path images_file(const fs::path& path) {
  if (!fs::is_directory(path)) return path;
  std::set<fs::path> found;
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    if (entry.is_regular_file() && entry.path().filename().string().starts_with("train-images")) found.insert(entry);
  }
  if (found.empty()) throw Error(path.string(), "has no file named train-images…; name the IDX file itself");
  return *found.begin();
}

fs::path labels_beside(const fs::path& images) {
  std::string name = images.filename().string();
  for (const auto& [from, to] : {std::pair{"images", "labels"}, std::pair{"idx3", "idx1"}}) {
    if (const std::size_t at = name.rfind(from); at != std::string::npos)
      name.replace(at, std::string_view(from).size(), to);
  }
  const fs::path plain = images.parent_path() / (name.ends_with(".gz") ? name.substr(0, name.size() - 3) : name);
  for (const fs::path& labels : {plain, fs::path(plain.string() + ".gz")}) {
    if (name != images.filename() && fs::exists(labels)) return labels;
  }
  throw Error(images.string(), "has no file of labels beside it; name one with --image-labels");
}

}  // namespace

std::size_t Images::classes() const { return std::ranges::max(labels) + 1U; }

void Images::add(Image image, std::uint8_t label) {
  pixels.insert(pixels.end(), image.begin(), image.end());
  labels.push_back(label);
}

Images Images::slice(std::size_t first, std::size_t count) const {
  Images part{name, shape};
  for (std::size_t i = first; i < first + count; ++i) part.add(image(i), labels[i]);
  return part;
}

Images read_images(const fs::path& path) {
  const fs::path file = images_file(path);
  IdxArray array = read_idx(file, 3, "images");
  const auto [shorter, longer] = std::minmax(array.sizes[1], array.sizes[2]);
  if (shorter < smallest_side || longer > largest_side) {
    throw Error(file.string(), fmt::format("has images of {} × {}; scale them to between {} and {} pixels a side",
                                           array.sizes[1], array.sizes[2], smallest_side, largest_side));
  }
  return {file.string(), {array.sizes[1], 1, array.sizes[2]}, std::move(array.bytes)};
}

Images read_labelled_images(const fs::path& path, const fs::path& labels) {
  Images images = read_images(path);
  const fs::path file = labels.empty() ? labels_beside(images.name) : labels;
  images.labels = read_idx(file, 1, "labels").bytes;
  if (images.labels.size() != images.count()) {
    throw Error(file.string(), fmt::format("has {} for {}; each image needs exactly one",
                                           counted(images.labels.size(), "label"), counted(images.count(), "image")));
  }
  if (std::ranges::min(images.labels) == std::ranges::max(images.labels)) {
    throw Error(file.string(), "has only one class; a victim needs two or more to learn");
  }
  return images;
}

}  // namespace sidelight::testbed
