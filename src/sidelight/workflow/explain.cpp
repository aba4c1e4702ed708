#include "sidelight/workflow/explain.hpp"

#include <fmt/format.h>

#include "sidelight/core/parallel.hpp"
#include "sidelight/core/text.hpp"
#include "sidelight/guard/examiner.hpp"
#include "sidelight/model/detector_file.hpp"
#include "sidelight/model/model_file.hpp"
#include "sidelight/model/relevance.hpp"
#include "sidelight/traces/each_trace.hpp"
#include "sidelight/traces/formats/hdf5_reader.hpp"
#include "sidelight/workflow/guard/test.hpp"

namespace sidelight {
namespace {

constexpr std::size_t traces_for_class = 50;
constexpr std::size_t traces_for_byte = 500;

// What a model made of one trace.
struct Reading {
  std::vector<float> relevance;
  bool recognised = true;
};

// Draws the first trace that the model recognises, and averages over all. Only evidence in favour is kept.
template <typename Read>
Heat heat_of(std::string name, const TraceSet& traces, std::size_t block, const Runtime& runtime, Read read) {
  Runtime in_order = runtime;
  in_order.threads = 1;
  Heat heat{std::move(name), 0, {}, {}, std::vector<double>(divide_up(traces.samples(), block)), traces.size(), false};
  each_trace(traces, in_order, "Explaining", [&](std::size_t, std::size_t index, std::span<const float> trace) {
    const Reading reading = read(trace);
    std::vector<double> relevance = block_means(reading.relevance, block);
    for (double& value : relevance) value = std::max(value, 0.0);
    std::ranges::transform(heat.mean_relevance, relevance, heat.mean_relevance.begin(), std::plus());
    if (index > 0 && (heat.recognised || !reading.recognised)) return;
    heat.trace = traces.position(index);
    heat.curve = block_means(trace, block);
    heat.relevance = std::move(relevance);
    heat.recognised = reading.recognised;
  });
  scale_to_one(heat.relevance);
  scale_to_one(heat.mean_relevance);
  return heat;
}

// A whole number of the ripple's periods, so that the curve does not show it.
std::size_t block_for(std::size_t samples, std::size_t ripple) {
  return divide_up(samples, most_points_drawn * ripple) * ripple;
}

}  // namespace

Explanation explain(const guard::Detector& detector, const LabelledInput& input, const Runtime& runtime) {
  const LabelledTraces data(input, Purpose::test, runtime);
  check_length(data.traces, detector.recorded_samples());
  const TraceSet traces = transformed(detector.transforms, data.traces);
  check_realism(detector, data.traces.file(), !data.simulation.empty(), input.allow_measured);
  std::vector<std::string> names = detector.classes.names;
  const std::vector<std::size_t> class_of = match_classes(data, data.chosen, names);
  Explanation explanation{data.traces.file(), !data.simulation.empty() || !detector.origin.simulation.empty(), true,
                          block_for(detector.samples, detector.ripple)};
  guard::Examiner examiner(detector);
  for (std::size_t c = 0; c < detector.classes.count(); ++c) {
    std::vector<std::uint32_t> own;
    std::ranges::copy_if(data.chosen, std::back_inserter(own),
                         [&](std::uint32_t trace) { return class_of[data.labels.of_trace[trace]] == c; });
    if (own.empty()) continue;
    explanation.heats.push_back(heat_of(names[c], spread_sample(traces.select(own), traces_for_class),
                                        explanation.block, runtime, [&](std::span<const float> trace) {
                                          const bool recognised = examiner.examine(trace).likeliest() == c;
                                          return Reading{examiner.relevance(c), recognised};
                                        }));
  }
  return explanation;
}

Explanation explain(const Model& model, const LabelledInput& input, const Runtime& runtime) {
  if (!input.labels.empty() || !input.leave_out.empty())
    throw UsageError("an AES model needs no labels; drop --labels and --leave-out");
  const TraceFile file = open_traces(input.file, input.reading, runtime);
  check_length(file.traces, model.recorded_samples());
  const TraceSet traces =
      transformed(model.transforms, spread_sample(file.attack_traces.value_or(file.traces), traces_for_byte));
  Explanation explanation{traces.file(), !file.simulation.empty() || !model.provenance.simulation.empty(), false,
                          block_for(model.samples(), 1)};
  const TraceSet aligned = model.aligned ? align(model.aligned->alignment, traces, runtime) : traces;
  for (const Predictor& predictor : model.predictors) {
    Relevance relevance(model, predictor);
    const std::string name = fmt::format("byte {}{}", predictor.target.byte, relevance.aligned() ? ", aligned" : "");
    Heat& heat = explanation.heats.emplace_back(
        heat_of(name, relevance.aligned() ? aligned : traces, explanation.block, runtime,
                [&](std::span<const float> trace) { return Reading{relevance.of(rows_of(trace, trace.size()))}; }));
    heat.trace = traces.position(0);
  }
  return explanation;
}

std::size_t Explanation::peak_sample(const Heat& heat) const {
  return (std::ranges::max_element(heat.mean_relevance) - heat.mean_relevance.begin()) * block + block / 2;
}

Explanation explain(const std::filesystem::path& model, const LabelledInput& input, const Runtime& runtime) {
  if (sidelight_kind(model) == "model") return explain(load_model(model), input, runtime);
  return explain(load_detector(model), input, runtime);
}

}  // namespace sidelight
