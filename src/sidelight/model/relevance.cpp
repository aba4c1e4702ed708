#include "sidelight/model/relevance.hpp"

#include <algorithm>
#include <numeric>

#include "sidelight/core/parallel.hpp"
#include "sidelight/nn/relevance.hpp"
#include "sidelight/traces/each_trace.hpp"

namespace sidelight {

std::vector<double> block_means(std::span<const float> values, std::size_t block) {
  std::vector<double> means;
  for (std::size_t at = 0; at < values.size(); at += block) {
    const auto own = values.subspan(at, std::min(block, values.size() - at));
    means.push_back(std::accumulate(own.begin(), own.end(), 0.0) / own.size());
  }
  return means;
}

void scale_to_one(std::vector<double>& values) {
  const double largest = std::ranges::max(values);
  for (double& value : values) value = largest > 0 ? value / largest : 0;
}

Relevance::Relevance(const Model& model, const Predictor& predictor)
    : model_(model), aligned_(std::ranges::max_element(predictor.members, {}, &Member::weight)->aligned) {
  for (const Member& member : predictor.members) {
    if (member.aligned == aligned_)
      engines_.emplace_back(
          &member, nn::cpu::Engine(member.plan(model.samples()), member.trained.parameters, {.batch_size = 1}));
  }
}

std::vector<float> Relevance::of(const Rows& trace) {
  std::vector<float> relevance(trace.width);
  for (auto& [member, engine] : engines_) {
    std::vector<double> gains = member->prior.log_shares();
    std::ranges::transform(engine.logits({trace, model_.standardisation_for(*member)}), gains, gains.begin(),
                           std::minus());
    const std::vector<float> gradient =
        nn::contrast(std::ranges::max_element(gains) - gains.begin(), gains.size(), member->weight);
    nn::spread_evenly(nn::class_activation(engine.trace_back(gradient, nn::Depth::input)), relevance);
  }
  return relevance;
}

EvidenceMap map_evidence(const Model& model, ModelInput& traces, const Runtime& runtime) {
  EvidenceMap map{divide_up(model.samples(), most_points_drawn),
                  std::vector<EvidenceMap::Byte>(model.predictors.size())};
  const std::size_t count = std::clamp<std::size_t>(2'000'000 / model.samples(), 20, 300);
  for (const bool aligned : {false, true}) {
    if (aligned && !model.aligned) break;
    const TraceSet some = spread_sample(traces.stream(aligned).traces(), count);
    std::vector<std::byte> buffer(some.size() * some.trace_bytes());
    const Rows rows = some.read(0, some.size(), buffer);
    const std::vector<double>& mean = aligned ? model.aligned->standardisation.mean() : model.standardisation.mean();
    parallel_for(runtime.threads, map.bytes.size(), [&](std::size_t place) {
      runtime.throw_if_cancelled();
      Relevance relevance(model, model.predictors[place]);
      if (relevance.aligned() != aligned) return;
      std::vector<float> sum(model.samples());
      for (std::size_t row = 0; row < rows.count; ++row) {
        const std::vector<float> own = relevance.of(rows.slice(row, 1));
        if (std::isfinite(std::reduce(own.begin(), own.end())))
          std::ranges::transform(sum, own, sum.begin(), std::plus());
      }
      for (float& value : sum) value = std::max(value, 0.0F);
      map.bytes[place] = {aligned, block_means(std::vector<float>(mean.begin(), mean.end()), map.block),
                          block_means(sum, map.block)};
      scale_to_one(map.bytes[place].relevance);
    });
  }
  return map;
}

}  // namespace sidelight
