#pragma once

#include <functional>
#include <span>

#include "sidelight/core/runtime.hpp"
#include "sidelight/nn/engine.hpp"
#include "sidelight/numeric/matrix.hpp"

namespace sidelight::nn {

// How many rows, in whole batches, to give an engine at once, so that a job hears of progress and can be stopped
// several times a second.
std::size_t rows_per_call(const Plan& plan, std::size_t batch_size, const Runtime& runtime);

// Calls use(position in the window, log-probabilities as [row][class]) for one piece of a window after another.
void predict_pieces(Engine& engine, const Plan& plan, const Inputs& inputs, std::size_t batch_size,
                    const Runtime& runtime, const std::function<void(std::size_t first, std::span<const float>)>& use);

// The log-probabilities of every trace, as [trace][class].
Matrix predict(const Plan& plan, std::span<const float> parameters, const Standardisation& standardisation,
               TraceStream& traces, const Runtime& runtime);

}  // namespace sidelight::nn
