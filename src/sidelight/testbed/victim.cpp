#include "sidelight/testbed/victim.hpp"

#include <fmt/format.h>

#include "sidelight/core/text.hpp"
#include "sidelight/testbed/accelerator.hpp"
#include "sidelight/testbed/architecture.hpp"
#include "sidelight/testbed/quantisation.hpp"

namespace sidelight::testbed {
namespace {

constexpr std::size_t calibration_images = 50;
constexpr double victim_learning_rate = 3e-3;

double accuracy_of(const IntegerNetwork& network, const Images& images) {
  double right = 0;
  for (std::size_t i = 0; i < images.count(); ++i)
    right += classify(network, images.image(i)) == images.labels[i] ? 1 : 0;
  return right / images.count();
}

}  // namespace

std::string Victim::description() const {
  return std::string(
      trimmed(fmt::format("{} dense({}) softmax", nn::describe(network), deployed.back().output.size())));
}

Victim make_victim(const Images& images, const VictimOptions& options, std::size_t clocks, std::uint64_t seed,
                   const Runtime& runtime) {
  const std::size_t checked = std::min<std::size_t>(images.count() / 5, 200);
  const Images check = images.slice(0, checked);
  Images training = images.slice(checked, images.count() - checked);
  const Backdoors backdoors(images, {seed, Stream::triggers});
  Random poisoning(seed, Stream::triggers, 1);
  if (options.poisoned) backdoors.poison(training, poisoning);

  const std::size_t attempts = options.network ? 3 : 20;
  double best = 0;
  for (std::size_t attempt = 0; attempt < attempts; ++attempt) {
    Random random(seed, Stream::architecture, attempt);
    const nn::Network network =
        options.network ? *options.network : draw_architecture(images.shape, images.classes(), clocks, random);
    Classifier trained = train_classifier({network, images.shape, images.classes()}, training,
                                          {options.epochs, victim_learning_rate, random()}, runtime);
    IntegerNetwork deployed =
        quantise(trained.plan, trained.parameters, check.slice(0, std::min(checked, calibration_images)));
    const double accuracy = accuracy_of(deployed, check);
    best = std::max(best, accuracy);
    if (accuracy < options.min_accuracy) continue;
    return {network, std::move(trained), std::move(deployed), backdoors, accuracy, seed};
  }
  throw Error(images.name,
              fmt::format("the best of {} victims classified only {:.0f}% of these images correctly; raise "
                          "--epochs, give another --network, or lower --min-accuracy from {}",
                          attempts, 100 * best, options.min_accuracy));
}

}  // namespace sidelight::testbed
