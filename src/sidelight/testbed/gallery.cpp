#include "sidelight/testbed/gallery.hpp"

#include <fmt/format.h>

#include "sidelight/core/hash.hpp"
#include "sidelight/core/random.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/testbed/drawing.hpp"

namespace sidelight::testbed {
namespace {

constexpr std::size_t drawn_digits = 12'000;
constexpr std::size_t fewest_labelled = 500;
constexpr std::size_t fewest_surrogates = 10;

// In a fixed random order, since a file may be sorted by class or by writer.
Images mixed(const Images& images, std::size_t fewest) {
  if (images.count() < fewest) {
    throw Error(images.name, fmt::format("has {}; use at least {}", counted(images.count(), "image"), fewest));
  }
  Images result{images.name, images.shape};
  result.pixels.reserve(images.pixels.size());
  for (const std::uint32_t i : Random(0, Stream::split).permutation(images.count())) {
    result.add(images.image(i), images.labels.empty() ? 0 : images.labels[i]);
  }
  return result;
}

}  // namespace

Gallery::Gallery(const GalleryFiles& files)
    : labelled(files.images.empty() ? draw_digits(drawn_digits)
                                    : mixed(read_labelled_images(files.images, files.labels), fewest_labelled)) {
  for (std::size_t i = 0; i < surrogate_count; ++i) {
    if (files.surrogates.at(i).empty()) continue;
    const Images& images = surrogates.at(i).emplace(mixed(read_images(files.surrogates.at(i)), fewest_surrogates));
    if (images.shape.length == labelled.shape.length && images.shape.breadth == labelled.shape.breadth) continue;
    throw Error(images.name,
                fmt::format("has images of {} × {}, and the victims take {} × {}; scale them to that",
                            images.shape.length, images.shape.breadth, labelled.shape.length, labelled.shape.breadth));
  }
}

std::uint64_t Gallery::hash() const {
  Hash hash;
  for (const std::uint8_t label : labelled.labels) hash.add(label);
  for (const std::uint8_t pixel : labelled.pixels) hash.add(pixel);
  for (const std::optional<Images>& images : surrogates) {
    hash.add(images ? images->count() : 0);
    for (const std::uint8_t pixel : images ? Image(images->pixels) : Image()) hash.add(pixel);
  }
  return hash.value();
}

}  // namespace sidelight::testbed
