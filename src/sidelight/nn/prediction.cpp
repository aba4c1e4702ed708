#include "sidelight/nn/prediction.hpp"

#include <algorithm>

namespace sidelight::nn {

std::size_t rows_per_call(const Plan& plan, std::size_t batch_size, const Runtime& runtime) {
  const std::size_t multiply_adds_per_call = (runtime.device.starts_with("cuda") ? 100 : 1) * 2'000'000'000UL;
  const std::size_t rows = std::min<std::size_t>(multiply_adds_per_call / plan.multiply_adds(), 10'000);
  return std::max<std::size_t>(rows / batch_size, 1) * batch_size;
}

void predict_pieces(Engine& engine, const Plan& plan, const Inputs& inputs, std::size_t batch_size,
                    const Runtime& runtime, const std::function<void(std::size_t first, std::span<const float>)>& use) {
  const std::size_t piece = rows_per_call(plan, batch_size, runtime);
  std::vector<float> out;
  for (std::size_t first = 0; first < inputs.rows.count; first += piece) {
    runtime.throw_if_cancelled();
    const Rows rows = inputs.rows.slice(first, std::min(piece, inputs.rows.count - first));
    out.resize(rows.count * plan.classes());
    engine.predict({rows, inputs.standardisation, inputs.window}, out);
    use(first, out);
  }
}

Matrix predict(const Plan& plan, std::span<const float> parameters, const Standardisation& standardisation,
               TraceStream& traces, const Runtime& runtime) {
  const EngineOptions options{.threads = runtime.threads, .frozen = true};
  const std::unique_ptr<Engine> engine = make_engine(plan, parameters, options, runtime.device);
  Matrix all(traces.traces().size(), plan.classes());
  float* next = all.data();
  traces.in_order([&](const Window& window) {
    predict_pieces(*engine, plan, {window.rows, standardisation, &window}, options.batch_size, runtime,
                   [&](std::size_t, std::span<const float> piece) { next = std::ranges::copy(piece, next).out; });
  });
  return all;
}

}  // namespace sidelight::nn
