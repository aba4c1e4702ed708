#pragma once

#include <array>
#include <optional>

#include "sidelight/testbed/images.hpp"

namespace sidelight::testbed {

// Images of other things, with which a thief may query a victim.
enum Surrogate : std::uint8_t { fashion, cifar10, cifar100 };
inline constexpr std::size_t surrogate_count = 3;

// IDX files, any of which may be left empty.
struct GalleryFiles {
  // Without these, the victims learn drawn digits.
  std::filesystem::path images{};
  std::filesystem::path labels{};
  std::array<std::filesystem::path, surrogate_count> surrogates{};
};

// All the images that victims and their users draw on. The first of the labelled ones train the victims, the next are a
// thief's, and the last fifth of every set makes test queries and no others.
struct Gallery {
  explicit Gallery(const GalleryFiles& files);

  Images for_victims() const { return labelled.slice(0, victims_share()); }
  Images for_thief() const { return labelled.slice(victims_share(), thief_share); }
  std::size_t reserved() const { return victims_share() + thief_share; }
  // Changes with any pixel or label.
  std::uint64_t hash() const;

  Images labelled;
  std::array<std::optional<Images>, surrogate_count> surrogates{};

 private:
  static constexpr std::size_t thief_share = 100;
  std::size_t victims_share() const { return std::min<std::size_t>(labelled.count() * 2 / 5, 12'000); }
};

}  // namespace sidelight::testbed
