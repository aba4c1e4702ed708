#include "sidelight/testbed/classifier.hpp"

#include <cmath>

#include "sidelight/nn/training.hpp"

namespace sidelight::testbed {

Shades to_shades(std::span<const std::uint8_t> pixels) {
  Shades shades(pixels.size());
  std::ranges::transform(pixels, shades.begin(), [](std::uint8_t pixel) { return pixel / 255.0F; });
  return shades;
}

Pixels to_pixels(std::span<const float> shades) {
  Pixels pixels(shades.size());
  std::ranges::transform(shades, pixels.begin(),
                         [](float shade) { return std::lround(std::clamp(shade, 0.0F, 1.0F) * 255); });
  return pixels;
}

Classifier train_classifier(const nn::Plan& plan, const Images& images, const Lessons& lessons,
                            const Runtime& runtime) {
  Runtime alone = runtime;
  alone.threads = 1;
  alone.device = "cpu";
  alone.memory = 2 * images.pixels.size();
  const TraceSet all(images.name, std::make_shared<ViewTable>(rows_of(images.pixels, plan.samples())));
  // The epoch is chosen on images that were trained on, which only rules out one that went astray.
  const std::size_t checked = std::min<std::size_t>(images.count(), 200);
  nn::TrainingData data{{all, alone.memory, alone},
                        {all.slice(0, checked), alone.memory, alone},
                        Standardisation::scaling(plan.samples(), 1.0 / 255)};
  const nn::Task task{images.labels,
                      {images.labels.begin(), images.labels.begin() + checked},
                      std::vector<double>(plan.classes(), 1.0 / plan.classes())};
  const nn::TrainingOptions options{.epochs = lessons.epochs,
                                    .learning_rate = lessons.learning_rate,
                                    .schedule = nn::Schedule::one_cycle,
                                    .weight_decay = 0,
                                    .average_weights = false,
                                    .seed = lessons.seed};
  return {plan, std::move(nn::train(plan, data, {&task, 1}, options, alone, "Training on images").front().parameters)};
}

WhiteBox::WhiteBox(const Classifier& classifier, std::size_t images)
    : classes_(classifier.plan.classes()),
      unchanged_(Standardisation::scaling(classifier.plan.samples())),
      engine_(classifier.plan, classifier.parameters, {.batch_size = images}) {}

std::span<const float> WhiteBox::logits(const Shades& images) {
  return engine_.logits({rows_of(images, pixels()), unchanged_});
}

std::span<const float> WhiteBox::gradient(std::span<const float> weights) {
  return engine_.trace_back(weights, nn::Depth::input).gradient;
}

}  // namespace sidelight::testbed
