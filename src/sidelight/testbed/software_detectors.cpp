#include "sidelight/testbed/software_detectors.hpp"

#include <Eigen/Core>
#include <cmath>

#include "sidelight/numeric/distance.hpp"
#include "sidelight/numeric/quantile.hpp"
#include "sidelight/testbed/accelerator.hpp"

namespace sidelight::testbed {
namespace {

// The upper of the middle two, over each pixel and those above it and to its left, as SciPy takes it.
Pixels medians(Image image, nn::Shape shape) {
  Pixels smooth(image.size());
  for (std::size_t row = 0, at = 0; row < shape.length; ++row) {
    for (std::size_t column = 0; column < shape.breadth; ++column, ++at) {
      const std::size_t up = row > 0 ? shape.breadth : 0;
      const std::size_t left = column > 0 ? 1 : 0;
      std::array four{image[at], image[at - left], image[at - up], image[at - up - left]};
      std::ranges::sort(four);
      smooth[at] = four[2];
    }
  }
  return smooth;
}

}  // namespace

std::vector<double> feature_squeezing(const Victim& victim, const Images& images) {
  WhiteBox box(victim.trained, 3);
  std::vector<double> scores;
  for (std::size_t i = 0; i < images.count(); ++i) {
    const Image image = images.image(i);
    Pixels three = medians(image, images.shape);
    for (const std::uint8_t pixel : image) three.push_back(pixel > 127 ? 255 : 0);
    three.insert(three.end(), image.begin(), image.end());
    Eigen::ArrayXXd odds = Eigen::ArrayXXf::Map(box.logits(to_shades(three)).data(), box.classes(), 3).cast<double>();
    for (auto column : odds.colwise()) {
      column = (column - column.maxCoeff()).exp().eval();
      column /= column.sum();
    }
    scores.push_back((odds.leftCols(2).colwise() - odds.col(2)).abs().colwise().sum().maxCoeff());
  }
  return scores;
}

std::vector<double> kernel_density(const Victim& victim, const Images& images, const Images& reference) {
  const IntegerNetwork body(victim.deployed.begin(), victim.deployed.end() - 1);
  Activity activity;
  const auto hidden_of = [&](Image image) { return run_network(body, image, activity); };
  std::vector<std::vector<std::vector<float>>> known(victim.trained.plan.classes());
  // The bandwidth follows the distance from one of these to its nearest neighbour.
  std::vector<float> nearest{1};
  for (std::size_t i = 0; i < reference.count(); ++i) {
    const Activations hidden = hidden_of(reference.image(i));
    std::vector<std::vector<float>>& own = known.at(reference.labels[i]);
    const std::vector<float> point(hidden.begin(), hidden.end());
    float least = HUGE_VALF;
    for (const std::vector<float>& other : own) least = std::min(least, squared_distance(point, other));
    if (!own.empty()) nearest.push_back(least);
    own.push_back(point);
  }
  const double width = std::max(quantile(nearest, 0.5), 1.0F);
  std::vector<double> scores;
  for (std::size_t i = 0; i < images.count(); ++i) {
    const Activations hidden = hidden_of(images.image(i));
    const std::vector<float> point(hidden.begin(), hidden.end());
    const auto& own = known.at(class_of(run_layer(victim.deployed.back(), hidden, activity).values));
    double density = 1e-300;
    for (const std::vector<float>& other : own)
      density += std::exp(-squared_distance(point, other) / width) / own.size();
    scores.push_back(-std::log(density));
  }
  return scores;
}

}  // namespace sidelight::testbed
