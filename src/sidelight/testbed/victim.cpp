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

Images checked_part(const Images& images) { return images.slice(0, std::min<std::size_t>(images.count() / 5, 200)); }

IntegerNetwork deploy(const Classifier& trained, const Images& checked) {
  return quantise(trained.plan, trained.parameters, checked.slice(0, std::min(checked.count(), calibration_images)));
}

// The accelerator takes bare pixels, so the first layer with weights must scale them. Only a pool may come before it.
// A padded border then stands for black, and not for the mean.
void fold_scaling(Classifier& trained, const exchange::ForeignNetwork& network, const std::string& name) {
  const auto first =
      std::ranges::find_if(trained.plan.layers, [](const nn::PlannedLayer& layer) { return layer.parameters > 0; });
  const bool dense = first->kind == nn::LayerKind::dense;
  const bool direct = std::all_of(trained.plan.layers.begin(), first,
                                  [](const nn::Layer& layer) { return layer.kind != nn::LayerKind::activation; });
  const auto all = [](const std::vector<double>& values, double value) {
    return std::ranges::count(values, value) == std::ssize(values);
  };
  if (all(network.mean, 0) && all(network.scale, 1)) return;
  const bool even =
      all(network.mean, network.mean.front()) && all(network.scale, network.scale.front()) && network.scale.front() > 0;
  if (!direct || (!even && (!dense || first->fan_in() != network.mean.size())))
    throw Error(name, "scales its pixels in a way that the accelerator cannot; use one mean and deviation for all");
  float* weights = &trained.parameters[first->first_parameter];
  for (std::size_t unit = 0; unit < first->width; ++unit) {
    for (std::size_t i = 0; i < first->fan_in(); ++i) {
      float& weight = weights[dense ? unit * first->fan_in() + i : i * first->width + unit];
      weight *= network.scale[even ? 0 : i];
      weights[first->width * first->fan_in() + unit] -= weight * network.mean[even ? 0 : i];
    }
  }
}

}  // namespace

std::string Victim::description() const {
  return std::string(
      trimmed(fmt::format("{} dense({}) softmax", nn::describe(network), deployed.back().output.size())));
}

Victim make_victim(const Images& images, const VictimOptions& options, std::size_t clocks, std::uint64_t seed,
                   const Runtime& runtime) {
  const Images check = checked_part(images);
  Images training = images.slice(check.count(), images.count() - check.count());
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
    IntegerNetwork deployed = deploy(trained, check);
    const double accuracy = accuracy_of(deployed, check);
    best = std::max(best, accuracy);
    if (accuracy < options.min_accuracy) continue;
    return {network, std::move(trained), std::move(deployed), backdoors, accuracy, seed, options.poisoned};
  }
  throw Error(images.name,
              fmt::format("the best of {} victims classified only {:.0f}% of these images correctly; raise "
                          "--epochs, give another --network, or lower --min-accuracy from {}",
                          attempts, 100 * best, options.min_accuracy));
}

Victim adopt_victim(exchange::ForeignNetwork network, const std::string& name, const Images& images,
                    double min_accuracy, std::uint64_t seed) {
  const nn::Shape& own = network.input;
  if (own.size() != images.shape.size() || (own.breadth > 1 && own.breadth != images.shape.breadth) ||
      network.classes != images.classes()) {
    throw Error(
        name,
        fmt::format("takes {} × {} pixels in {} classes, and {} has {} × {} in {}; give its own images with --images",
                    own.length, own.breadth, network.classes, images.name, images.shape.length, images.shape.breadth,
                    images.classes()));
  }
  Classifier trained{{network.network, images.shape, network.classes}, std::move(network.parameters)};
  try {
    map_to_accelerator(trained.plan);
  } catch (const UsageError& failure) {
    throw Error(name, failure.what());
  }
  fold_scaling(trained, network, name);
  const Images check = checked_part(images);
  IntegerNetwork deployed = deploy(trained, check);
  const double accuracy = accuracy_of(deployed, check);
  if (accuracy < min_accuracy) {
    throw Error(
        name,
        fmt::format("classifies only {:.0f}% of {} correctly in int8; give its own --images, and to `sidelight model "
                    "import` any --mean and --deviation of pixels from 0 to 1, or lower --min-accuracy from {}",
                    100 * accuracy, images.name, min_accuracy));
  }
  return {network.network,
          std::move(trained),
          std::move(deployed),
          Backdoors(images, {seed, Stream::triggers}),
          accuracy,
          seed,
          false};
}

}  // namespace sidelight::testbed
