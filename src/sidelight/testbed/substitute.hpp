#pragma once

#include "sidelight/core/random.hpp"
#include "sidelight/testbed/victim.hpp"

namespace sidelight::testbed {

// Jacobian-based dataset augmentation (Papernot et al., 2017). A thief labels a few images with the victim's answers
// and trains a substitute on them. Each round then adds, for every image, a copy moved along the sign of the
// substitute's gradient for the victim's answer.
class Thief {
 public:
  // The victim must outlive this.
  Thief(const Victim& victim, const Images& seeds, std::uint64_t seed, const Runtime& runtime);

  // For each image, one of the queries that would descend from it had it been a seed.
  Pixels descendants(const Images& images, Random& random) const;

  const Classifier& substitute() const { return substitutes_.back(); }

 private:
  void ask_victim(Images& images, std::size_t first) const;

  const Victim& victim_;
  // One for each round.
  std::vector<Classifier> substitutes_;
};

}  // namespace sidelight::testbed
