#include "sidelight/model/exchange/graph_builder.hpp"

#include "sidelight/traces/transforms/filters.hpp"

namespace sidelight::exchange {

using Name = GraphBuilder::Name;

Name GraphBuilder::node(std::string kind, std::vector<Name> inputs, std::map<std::string, Node::Attribute> attributes) {
  Name name = lower_case(kind) + "_" + std::to_string(graph_.nodes.size());
  graph_.nodes.push_back({std::move(kind), std::move(inputs), {name}, std::move(attributes)});
  return name;
}

Name GraphBuilder::constant(Constant values) {
  Name name = "constant_" + std::to_string(graph_.constants.size());
  graph_.constants[name] = std::move(values);
  return name;
}

Name GraphBuilder::reshape(const Name& in, std::initializer_list<std::size_t> sizes) {
  Sizes target{-1};
  target.insert(target.end(), sizes.begin(), sizes.end());
  return node("Reshape", {in, wholes(target)});
}

Name GraphBuilder::standardise(const Name& in, const std::vector<double>& mean, const std::vector<double>& scale) {
  return node("Mul", {node("Sub", {in, reals(mean)}), reals(scale)});
}

Name GraphBuilder::transform(const Name& in, const Transform& affine) {
  using enum TransformKind;
  const std::int64_t outputs = affine.samples_out();
  const auto gather = [&](const Sizes& places, const Sizes& sizes = {}) {
    return node("Gather", {in, wholes(places, sizes)}, {{"axis", 1L}});
  };
  Sizes places;
  switch (affine.kind) {
    case window:
    case poi:
      for (std::int64_t at = 0; at < outputs; ++at) places.push_back(origin_of({&affine, 1}, at).front());
      return gather(places);
    case TransformKind::scale: return node("Mul", {in, number(affine.numbers[0])});
    case TransformKind::standardise: return this->standardise(in, affine.mean, affine.scale);
    case pca:
      return node(
          "Gemm",
          {node("Sub", {in, reals(affine.mean)}),
           reals(std::span(affine.components.data(), affine.components.size()), {outputs, affine.components.cols()})},
          {{"transB", 1L}});
    case average: {
      const Sizes width{static_cast<std::int64_t>(affine.numbers[0])};
      return node("Flatten", {node("AveragePool", {reshape(in, {1, affine.samples})},
                                   {{"kernel_shape", width}, {"strides", width}})});
    }
    case resample: {
      const Resampler resampler(affine);
      std::vector<double> weights;
      for (std::int64_t at = 0; at < outputs; ++at) {
        const auto [first, own] = resampler.taps_for(at);
        for (std::ptrdiff_t tap = 0; tap < std::ssize(own); ++tap)
          places.push_back(mirrored(first + tap, affine.samples));
        weights.insert(weights.end(), own.begin(), own.end());
      }
      const Sizes sizes{outputs, std::ssize(places) / std::max<std::int64_t>(outputs, 1)};
      return node("ReduceSum", {node("Mul", {gather(places, sizes), reals(weights, sizes)}), wholes({2})},
                  {{"keepdims", 0L}});
    }
    default: break;
  }
  const std::vector<float> taps = filter_taps(affine);
  const std::int64_t margin = std::ssize(taps) / 2;
  for (std::int64_t at = -margin; at < outputs + margin; ++at) places.push_back(mirrored(at, outputs));
  return node("Flatten",
              {node("Conv", {gather(places, {1, std::ssize(places)}), reals(taps, {1, 1, std::ssize(taps)})})});
}

}  // namespace sidelight::exchange
