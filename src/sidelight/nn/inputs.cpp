#include "sidelight/nn/inputs.hpp"

#include <Eigen/Core>

namespace sidelight::nn {

void gather(const Inputs& inputs, const Examples& examples, bool halve, float* out) {
  inputs.standardisation.apply(inputs.rows, examples.rows, halve, out);
  if (examples.blends.empty()) return;
  Eigen::VectorXf partner(halve ? inputs.rows.width / 2 : inputs.rows.width);
  for (std::size_t i = 0; i < examples.blends.size(); ++i) {
    const Blend& blend = examples.blends[i];
    if (blend.share == 0) continue;
    inputs.standardisation.apply(inputs.rows, {&blend.partner, 1}, halve, partner.data());
    Eigen::Map<Eigen::VectorXf> own(out + i * partner.size(), partner.size());
    own += blend.share * (partner - own);
  }
}

}  // namespace sidelight::nn
