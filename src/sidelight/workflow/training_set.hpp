#pragma once

#include "sidelight/leakage/likelihood.hpp"
#include "sidelight/leakage/response.hpp"
#include "sidelight/nn/training.hpp"
#include "sidelight/workflow/known_traces.hpp"

// Profiling traces made ready for training. The last tenth is for validation, and no network is trained on it.
namespace sidelight {

constexpr std::size_t training_count(std::size_t profiling_traces) { return profiling_traces - profiling_traces / 10; }

inline Encryptions encryptions_of(const KnownTraces& known) { return {known.texts(), known.round_keys()}; }

nn::TrainingData training_data(const TraceSet& profiling_traces, const Runtime& runtime);

// The labels are those of the true key byte, XORed with `offset`.
nn::Task task_for(const KnownTraces& known, const Target& target, std::uint8_t offset = 0);

// The class frequencies that a network sees when it is trained so.
EffectivePrior effective_prior(const nn::Task& task, const nn::TrainingOptions& options);

}  // namespace sidelight
