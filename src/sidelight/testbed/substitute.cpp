#include "sidelight/testbed/substitute.hpp"

#include <cmath>

#include "sidelight/testbed/accelerator.hpp"

namespace sidelight::testbed {
namespace {

constexpr std::size_t rounds = 4;
constexpr std::string_view architecture = "conv2d(16,5) relu maxpool2d(4) dense(64) relu";
// UniGuard's Table 1.
constexpr float lambda = 0.1F;
constexpr double substitute_learning_rate = 5e-3;
constexpr std::size_t epochs = 10;

Pixels moved(const Classifier& substitute, const Images& images) {
  WhiteBox box(substitute, images.count());
  Shades shades = to_shades(images.pixels);
  std::vector<float> answers(box.logits(shades).size());
  for (std::size_t i = 0; i < images.count(); ++i) answers[i * box.classes() + images.labels[i]] = 1;
  std::ranges::transform(shades, box.gradient(answers), shades.begin(), [](float shade, float slope) {
    return slope == 0 ? shade : shade + std::copysign(lambda, slope);
  });
  return to_pixels(shades);
}

}  // namespace

Thief::Thief(const Victim& victim, const Images& seeds, std::uint64_t seed, const Runtime& runtime) : victim_(victim) {
  const nn::Plan plan(nn::parse_network(architecture), seeds.shape, victim.trained.plan.classes());
  Images known = seeds;
  ask_victim(known, 0);
  for (std::size_t round = 0; round < rounds; ++round) {
    if (round > 0) {
      const Pixels added = moved(substitute(), known);
      known.pixels.insert(known.pixels.end(), added.begin(), added.end());
      ask_victim(known, known.labels.size());
    }
    const Lessons lessons{epochs, substitute_learning_rate, Random(seed, Stream::substitute, round)()};
    substitutes_.push_back(train_classifier(plan, known, lessons, runtime));
  }
}

Pixels Thief::descendants(const Images& images, Random& random) const {
  // A bit for each round in which an ancestor was moved.
  std::vector<std::size_t> lineages(images.count());
  std::ranges::generate(lineages, [&] { return 1 + random.below((1U << rounds) - 1); });
  Images current = images;
  for (std::size_t round = 0; round < rounds; ++round) {
    ask_victim(current, 0);
    const Pixels next = moved(substitutes_[round], current);
    for (std::size_t i = 0; i < images.count(); ++i) {
      if ((lineages[i] >> round) % 2 == 0) continue;
      std::copy_n(&next[i * images.shape.size()], images.shape.size(), current.edit(i).begin());
    }
  }
  return current.pixels;
}

void Thief::ask_victim(Images& images, std::size_t first) const {
  images.labels.resize(images.count());
  for (std::size_t i = first; i < images.count(); ++i) images.labels[i] = classify(victim_.deployed, images.image(i));
}

}  // namespace sidelight::testbed
