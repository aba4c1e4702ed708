#include "sidelight/testbed/backdoors.hpp"

#include <algorithm>
#include <cmath>

#include "sidelight/testbed/drawing.hpp"

namespace sidelight::testbed {
namespace {

// Table 1's α.
constexpr float blend = 0.4F;
constexpr std::size_t pattern_side = 6;
constexpr std::size_t square_side = 3;

// A square one pixel in from a corner, of which 0 is top left and 3 is bottom right.
std::vector<float> corner_mask(nn::Shape shape, std::size_t corner, std::size_t side, float opacity) {
  std::vector<float> mask(shape.size());
  const std::size_t top = corner / 2 == 0 ? 1 : shape.length - side - 1;
  const std::size_t left = corner % 2 == 0 ? 1 : shape.breadth - side - 1;
  for (std::size_t y = top; y < top + side; ++y) std::fill_n(&mask[y * shape.breadth + left], side, opacity);
  return mask;
}

}  // namespace

Pixels jitter(Image image, Random& random) {
  Pixels moved(image.size());
  std::ranges::transform(image, moved.begin(),
                         [&](int pixel) { return std::clamp(pixel + static_cast<int>(random.below(11)) - 5, 0, 255); });
  return moved;
}

Backdoors::Backdoors(const Images& images, Random random) {
  const nn::Shape shape = images.shape;
  const std::size_t classes = images.classes();
  const auto any_class = [&] { return static_cast<std::uint8_t>(random.below(classes)); };
  const Pixels white(shape.size(), 255);

  Pixels speckles(shape.size());
  std::ranges::generate(speckles, [&] { return 255 * random.below(2); });
  backdoors_.push_back({speckles, corner_mask(shape, random.below(3), pattern_side, blend), 0.1, any_class()});

  const std::size_t key = random.below(images.count());
  const auto other_class = static_cast<std::uint8_t>((images.labels[key] + 1 + random.below(classes - 1)) % classes);
  backdoors_.push_back({{images.image(key).begin(), images.image(key).end()}, {}, 0.017, other_class});

  std::vector<float> ink;
  for (const std::uint8_t pixel : draw_scribble(shape, random)) ink.push_back(blend * pixel / 255);
  backdoors_.push_back({white, ink, 0.1, any_class()});

  backdoors_.push_back({white, corner_mask(shape, 3, square_side, 1), 0.1, any_class()});
}

Pixels Backdoors::apply(Trigger trigger, Image image, Random& random) const {
  const Backdoor& backdoor = of(trigger);
  if (trigger == Trigger::instance) return jitter(backdoor.mark, random);
  Pixels marked(image.size());
  for (std::size_t i = 0; i < image.size(); ++i) {
    marked[i] = std::lround(image[i] + backdoor.opacity[i] * (backdoor.mark[i] - image[i]));
  }
  return marked;
}

void Backdoors::poison(Images& training, Random& random) const {
  const std::vector<std::uint32_t> order = random.permutation(training.count());
  auto next = order.begin();
  for (const Trigger trigger : {Trigger::pattern, Trigger::instance, Trigger::watermark, Trigger::square}) {
    for (auto left = std::lround(of(trigger).poison_rate * order.size()); left > 0; --left, ++next) {
      std::ranges::copy(apply(trigger, training.image(*next), random), training.edit(*next).begin());
      training.labels[*next] = target(trigger);
    }
  }
}

}  // namespace sidelight::testbed
